// Package dingtalk speaks DingTalk's robot API and its Stream mode.
package dingtalk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"modus/internal/chat"
	"modus/internal/chat/link"
)

const (
	// maxText keeps msgParam within its 15,000 bytes, at three for a character.
	maxText = 4000
	// directPrefix marks a chat with one person, which DingTalk addresses by their user id.
	directPrefix   = "user:"
	badCredentials = "DingTalk does not accept the app's credentials: copy them from the developer console to channels.dingtalk.client_id and client_secret"
)

type adapter struct {
	api, mediaAPI string
	id, secret    string
	token         link.Token
	warn          func(string)
}

type object = map[string]any

// New returns the adapter. Its keys are client_id and client_secret.
func New(s chat.Settings) (chat.Adapter, error) {
	a := &adapter{
		api: cmp.Or(s.BaseURL, "https://api.dingtalk.com"), mediaAPI: cmp.Or(s.BaseURL, "https://oapi.dingtalk.com"),
		id: strings.TrimSpace(s.Keys["client_id"]), secret: strings.TrimSpace(s.Keys["client_secret"]), warn: s.Warn,
	}
	a.token.Fetch = a.fetchToken
	return a, nil
}

// Limits has no edits and no buttons: those need cards, built on a template in DingTalk's console.
func (a *adapter) Limits() chat.Limits {
	return chat.Limits{MaxText: maxText, MaxFileBytes: 20 << 20}
}

// Send posts plain text. DingTalk's Markdown fetches images, and has links that speak in the name of whoever taps them.
func (a *adapter) Send(ctx context.Context, to chat.Conversation, message chat.Message) (string, error) {
	return a.post(ctx, to, "sampleText", object{"content": link.Printable(message.Text)})
}

func (a *adapter) Edit(context.Context, chat.Conversation, string, chat.Message) error {
	return &chat.RefusedError{Reason: "a DingTalk message cannot be edited"}
}

// post uses the robot API rather than an event's sessionWebhook, which expires and would not outlast a restart.
func (a *adapter) post(ctx context.Context, to chat.Conversation, template string, parameters object) (string, error) {
	encoded, err := link.JSON(parameters)
	if err != nil {
		return "", err
	}
	id, err := url.PathUnescape(to.ID)
	if err != nil {
		return "", &chat.RefusedError{Reason: fmt.Sprintf("%q is no DingTalk conversation: %v", to.ID, err)}
	}
	route, body := "/v1.0/robot/groupMessages/send", object{"robotCode": a.id, "msgKey": template, "msgParam": encoded}
	if person, direct := strings.CutPrefix(id, directPrefix); direct {
		route, body["userIds"] = "/v1.0/robot/oToMessages/batchSend", []string{person}
	} else {
		body["openConversationId"] = id
	}
	var sent struct {
		ProcessQueryKey string
		Unknown         []string `json:"invalidStaffIdList"`
		Limited         []string `json:"flowControlledStaffIdList"`
	}
	switch err := a.call(ctx, route, body, &sent); {
	case err != nil:
		return "", err
	case len(sent.Unknown) > 0:
		return "", &chat.RefusedError{Reason: fmt.Sprintf("DingTalk knows no user %q who can see the app", sent.Unknown[0])}
	case len(sent.Limited) > 0:
		return "", &chat.RateLimitError{RetryAfter: time.Minute}
	}
	return sent.ProcessQueryKey, nil
}

func (a *adapter) attachment(name, code string) chat.Attachment {
	return chat.Attachment{Name: name, Open: func(ctx context.Context) (io.ReadCloser, error) {
		var file struct{ DownloadURL string }
		if err := a.call(ctx, "/v1.0/robot/messageFiles/download", object{"robotCode": a.id, "downloadCode": code}, &file); err != nil {
			return nil, err
		}
		return link.Download(ctx, file.DownloadURL)
	}}
}

func (a *adapter) fetchToken(ctx context.Context) (string, time.Duration, error) {
	var grant struct {
		AccessToken string
		ExpireIn    int
	}
	err := a.do(ctx, a.api+"/v1.0/oauth2/accessToken", "", object{"appKey": a.id, "appSecret": a.secret}, &grant)
	if err == nil && grant.AccessToken == "" {
		err = errors.New("DingTalk granted no access token")
	}
	return grant.AccessToken, time.Duration(grant.ExpireIn) * time.Second, err
}

func (a *adapter) call(ctx context.Context, route string, body, into any) error {
	return a.token.Use(ctx, func(token string) error { return a.do(ctx, a.api+route, token, body, into) })
}

// do makes one request. With no token, the body holds the app's credentials.
func (a *adapter) do(ctx context.Context, address, token string, body, into any) error {
	request := link.Request{Method: http.MethodPost, URL: address, Body: body}
	if token != "" {
		request.Header = map[string]string{"x-acs-dingtalk-access-token": token}
	}
	reply, err := link.Do(ctx, request)
	if err != nil {
		return fmt.Errorf("cannot reach DingTalk: %w", err)
	}
	if err := a.failure(reply, token); err != nil {
		return err
	}
	return json.Unmarshal(reply.Body, into)
}

// failure reads both of DingTalk's styles: a status with a named code, and status 200 with an errcode.
func (a *adapter) failure(reply link.Reply, token string) error {
	var fault struct {
		Code, Message, ErrMsg string
		ErrCode               int
	}
	_ = json.Unmarshal(reply.Body, &fault) // a proxy's page says nothing, and the status is enough
	if reply.Status == http.StatusOK && fault.ErrCode == 0 {
		return nil
	}
	code := cmp.Or(fault.Code, fmt.Sprint(fault.ErrCode))
	is := func(codes ...string) bool { return slices.Contains(codes, code) }
	unknown := reply.Status == http.StatusUnauthorized
	switch {
	case reply.Status == http.StatusTooManyRequests || strings.Contains(code, "QpsLimit") || is("90002", "90018"):
		return link.Pause(cmp.Or(reply.Header.Get("Retry-After"), "1"))
	case is("send.too.fast", "send.byToken.tooFast", "too.many.group", "too.many.people"):
		return &chat.RateLimitError{RetryAfter: time.Minute}
	case is("Forbidden.AccessDenied.ApiCountLimitForOrg"):
		return &chat.FatalError{Reason: "the organisation has used up this month's calls of DingTalk's API: raise its quota or wait for the next month, then start Modus again"}
	case token == "" && (unknown || is("invalidClientIdOrSecret", "authFailed")):
		return &chat.FatalError{Reason: badCredentials}
	case unknown || is("InvalidAuthentication", "invalidParameter.token.invalid", "token.notExisted", "40014", "42001"):
		return link.ErrStaleToken
	}
	words := link.Quote(code+": "+fault.Message+fault.ErrMsg, a.secret, token)
	reason := fmt.Sprintf("DingTalk answered with status %d, %s", reply.Status, words)
	if is("-1") { // busy
		return errors.New(reason)
	}
	return link.Failure(reply.Status, reason)
}
