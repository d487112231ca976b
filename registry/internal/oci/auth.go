package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/types"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// helperTimeout leaves a person the time to unlock a keyring.
const helperTimeout = time.Minute

// lookUpCredentials asks the Docker keychain. A broken one must not keep anybody from public plugins.
func (h *host) lookUpCredentials(ctx context.Context) authn.Authenticator {
	type answer struct {
		credentials authn.Authenticator
		err         error
	}
	answers := make(chan answer, 1)
	go func() {
		credentials, err := authn.DefaultKeychain.Resolve(h.name)
		if credentials == authn.Anonymous {
			credentials, err = podmanCredentials(h.name)
		}
		answers <- answer{credentials, err}
	}()
	var got answer
	select {
	case got = <-answers:
	case <-time.After(helperTimeout):
		got.err = errors.New("the credential helper did not answer")
	case <-ctx.Done():
		return authn.Anonymous
	}
	if got.err != nil {
		h.network.warnf("cannot read the Docker credentials for %s, going on anonymously: %v", h.name, got.err)
		return authn.Anonymous
	}
	return got.credentials
}

// authorize gives a transport that carries credentials, or a token bought with them, to the host alone.
func (h *host) authorize(ctx context.Context, g greeting, scopes ...string) (http.RoundTripper, error) {
	given, err := authn.Authorization(ctx, g.credentials)
	if err != nil {
		return nil, err
	}
	token := &transport.Token{Token: given.RegistryToken}
	if strings.EqualFold(g.challenge.Scheme, "bearer") && token.Token == "" {
		if token, err = transport.Exchange(ctx, h.name, g.credentials, g.wire, scopes, g.challenge); err != nil {
			return nil, err
		}
		token.Token = cmp.Or(token.AccessToken, token.Token)
	}
	return transport.FromToken(h.name, g.credentials, &scopeKeeper{g.wire, h.name, scopes}, g.challenge, token)
}

// scopeKeeper adds our scopes to the challenge for an expired token. The library asks for a new token
// with the scopes that the challenge names, and some registries name none.
type scopeKeeper struct {
	next     http.RoundTripper
	registry name.Registry
	scopes   []string
}

func (k *scopeKeeper) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := k.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized || req.URL.Host != k.registry.RegistryStr() {
		return resp, err
	}
	if challenge := strings.ToLower(resp.Header.Get("WWW-Authenticate")); strings.HasPrefix(challenge, "bearer") {
		for _, scope := range k.scopes {
			resp.Header.Add("WWW-Authenticate", fmt.Sprintf("Bearer scope=%q", scope))
		}
	}
	return resp, nil
}

// Login checks credentials with a registry and saves them in the Docker keychain.
// It returns the file or helper that now holds them.
func (n *Network) Login(ctx context.Context, address, username, password string) (string, error) {
	h, err := n.host(address)
	if err != nil {
		return "", err
	}
	if err := h.tryCredentials(ctx, &authn.Basic{Username: username, Password: password}); err != nil {
		if code := statusOf(err); code == http.StatusUnauthorized || code == http.StatusForbidden {
			return "", fmt.Errorf("registry %s refused this username and password; nothing was saved", address)
		}
		return "", h.explain(err)
	}

	file, err := config.Load(dockerConfigDir())
	if err != nil {
		return "", fmt.Errorf("reading the Docker config: %w", err)
	}
	key := h.name.RegistryStr()
	if key == name.DefaultRegistry {
		key = authn.DefaultAuthKey
	}
	if err := file.GetCredentialsStore(key).Store(types.AuthConfig{ServerAddress: key, Username: username, Password: password}); err != nil {
		return "", fmt.Errorf("saving the credentials: %w", err)
	}
	if helper := cmp.Or(file.CredentialHelpers[key], file.CredentialsStore); helper != "" {
		return "docker-credential-" + helper, nil
	}
	return file.Filename, nil
}

func (h *host) tryCredentials(ctx context.Context, credentials authn.Authenticator) error {
	g, err := h.greeting.get(ctx, h.greet)
	if err != nil {
		return err
	}
	g.credentials = credentials
	authorized, err := h.authorize(ctx, g)
	if err != nil {
		return err
	}
	resp, err := send(ctx, authorized, http.MethodGet, "https://"+h.name.RegistryStr()+"/v2/", nil, nil)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

// dockerConfigDir is where the keychain reads from; config.Dir alone would remember its first answer.
func dockerConfigDir() string { return cmp.Or(os.Getenv(config.EnvOverrideConfigDir), config.Dir()) }
