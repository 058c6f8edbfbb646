package dingtalk

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"modus/internal/chat"
	"modus/internal/chat/link"
)

// Upload falls back on a zip, since DingTalk promises to take only a few types, and source code is not among them.
func (a *adapter) Upload(ctx context.Context, to chat.Conversation, file chat.File) error {
	err := a.upload(ctx, to, file)
	promised := slices.Contains([]string{"doc", "docx", "pdf", "rar", "xlsx", "zip"}, fileType(file))
	if promised || !errors.As(err, new(*chat.RefusedError)) {
		return err
	}
	if file, err = zipped(file); err != nil {
		return &chat.RefusedError{Reason: err.Error()}
	}
	return a.upload(ctx, to, file)
}

func (a *adapter) upload(ctx context.Context, to chat.Conversation, file chat.File) error {
	var media struct {
		ID string `json:"media_id"`
	}
	err := a.token.Use(ctx, func(token string) error {
		address := a.mediaAPI + "/media/upload?type=file&access_token=" + url.QueryEscape(token)
		return a.do(ctx, address, token, link.Form{Fields: map[string]string{"type": "file"}, FileField: "media", File: file}, &media)
	})
	if err != nil {
		return err
	}
	_, err = a.post(ctx, to, "sampleFile", object{"mediaId": media.ID, "fileName": file.Name, "fileType": fileType(file)})
	return err
}

func fileType(file chat.File) string {
	return cmp.Or(strings.ToLower(strings.TrimPrefix(path.Ext(file.Name), ".")), "file")
}

func zipped(file chat.File) (chat.File, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: file.Name, Method: zip.Deflate, Modified: time.Now()})
	if err != nil {
		return chat.File{}, err
	}
	_, err = entry.Write(file.Content)
	err = errors.Join(err, archive.Close())
	return chat.File{Name: file.Name + ".zip", Content: out.Bytes()}, err
}
