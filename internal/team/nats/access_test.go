package nats

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nkeys"

	"modus/internal/late"
	"modus/internal/team/nats/natstest"
	suite "modus/internal/team/transporttest"
)

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v, want an error with %q and no secret", err, words)
	}
}

func wantRefusal(t *testing.T, server *natstest.Server, options Options, words string) {
	t.Helper()
	_, err := open(t, server, options)
	wantError(t, err, words)
}

func wantAccess(t *testing.T, server *natstest.Server, options Options) {
	t.Helper()
	client := connect(t, server, options)
	suite.Must(t, client.Put(t.Context(), "s", "p", []byte("x")))
	suite.WantParcel(t, client, "s", "p", []byte("x"))
}

func TestAFirstConnectionThatFailsSaysWhy(t *testing.T) {
	server := natstest.New(t, "")
	server.Kill()
	wantRefusal(t, server, Options{URLs: []string{strings.Replace(server.URL, "//", "//ann:s3cret@", 1)}}, "start it")
	wantRefusal(t, server, Options{URLs: []string{server.URL, "nats://ann:s3cret%@"}}, "must be like")
	server.Configure("")
	server.Start()
	wantRefusal(t, server, Options{}, "--jetstream")
}

func TestPasswordsAndTokens(t *testing.T) {
	server := natstest.New(t, "authorization {user: ann, password: s3cret}")
	wantAccess(t, server, Options{User: "ann", Password: "s3cret"})
	wantAccess(t, server, Options{URLs: []string{strings.Replace(server.URL, "//", "//ann:s3cret@", 1)}})
	wantRefusal(t, server, Options{User: "ann", Password: "s3cret!"}, "check the transport's user")
	wantRefusal(t, server, Options{}, "check the transport's user")
	server = natstest.New(t, "authorization {token: s3cret}")
	wantAccess(t, server, Options{Token: "s3cret"})
	wantRefusal(t, server, Options{Token: "s3cret!"}, "check the transport's user")
}

func save(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	suite.Must(t, os.WriteFile(path, data, 0o600))
	return path
}

// certificate returns the files of a new self-signed certificate for the loopback address.
func certificate(t *testing.T) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	suite.Must(t, err)
	terms := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	signed, err := x509.CreateCertificate(rand.Reader, terms, terms, key.Public(), key)
	suite.Must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	suite.Must(t, err)
	return save(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), save(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}

func TestTLS(t *testing.T) {
	serverCert, serverKey := certificate(t)
	cert, key := certificate(t)
	server := natstest.New(t, fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %q, verify: true, timeout: 30}", serverCert, serverKey, cert))
	wantAccess(t, server, Options{CAFile: serverCert, CertFile: cert, KeyFile: key})
	wantRefusal(t, server, Options{CAFile: cert, CertFile: cert, KeyFile: key}, "unknown authority")
	wantRefusal(t, server, Options{CAFile: serverCert}, "NATS at")
	wantRefusal(t, server, Options{CAFile: serverCert + ".absent"}, "no such file")
	plain := natstest.New(t, "")
	wantRefusal(t, plain, Options{CAFile: serverCert}, "does not speak TLS")
	wantRefusal(t, plain, Options{URLs: []string{strings.Replace(plain.URL, "nats:", "tls:", 1)}}, "does not speak TLS")
}

// identity is a party in the server's operator mode.
type identity struct {
	nkeys.KeyPair
	public string
}

func newIdentity(t *testing.T, create func() (nkeys.KeyPair, error)) identity {
	late.NATS()
	pair, err := create()
	suite.Must(t, err)
	public, err := pair.PublicKey()
	suite.Must(t, err)
	return identity{pair, public}
}

func (issuer identity) jwt(t *testing.T, subject identity, claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	body, err := json.Marshal(map[string]any{"iss": issuer.public, "sub": subject.public, "nats": json.RawMessage(`{"version":2,` + claims + "}")})
	suite.Must(t, err)
	signed := encode([]byte(`{"typ":"JWT","alg":"ed25519-nkey"}`)) + "." + encode(body)
	signature, err := issuer.Sign([]byte(signed))
	suite.Must(t, err)
	return signed + "." + encode(signature)
}

func TestACredentialsFile(t *testing.T) {
	const unlimited = `"subs":-1,"data":-1,"payload":-1`
	operator, system, account := newIdentity(t, nkeys.CreateOperator), newIdentity(t, nkeys.CreateAccount), newIdentity(t, nkeys.CreateAccount)
	server := natstest.New(t, fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {%s: %q, %s: %q}",
		operator.jwt(t, operator, `"type":"operator"`), system.public, system.public, operator.jwt(t, system, `"type":"account"`),
		account.public, operator.jwt(t, account, `"type":"account","limits":{"conn":-1,"disk_storage":-1,"streams":-1,"consumer":-1,`+unlimited+"}")))
	credentials := func(issuer identity) string {
		user := newIdentity(t, nkeys.CreateUser)
		seed, err := user.Seed()
		suite.Must(t, err)
		return save(t, fmt.Appendf(nil, "-----BEGIN NATS USER JWT-----\n%s\n------END NATS USER JWT------\n\n-----BEGIN USER NKEY SEED-----\n%s\n------END USER NKEY SEED------\n",
			issuer.jwt(t, user, `"type":"user",`+unlimited), seed))
	}
	wantAccess(t, server, Options{CredentialsFile: credentials(account)})
	wantRefusal(t, server, Options{CredentialsFile: credentials(newIdentity(t, nkeys.CreateAccount))}, "credentials_file")
}
