package gateway

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry/atomicfile"
)

// access is who may call under one config.
type access struct {
	config *config.Config
	// token is the operator's. tokenFile is empty if the config gives it.
	token, tokenFile string
	// byToken holds every known token by its hash, so that a look-up takes no time that depends on a token's text.
	// A token that several have is there with no caller: it opens nothing, and is still kept from plugins.
	byToken map[[sha256.Size]byte]*caller
}

// Token returns the operator's bearer token now in force, and the file that keeps it if the gateway made it.
func (s *Server) Token() (token, file string) {
	access := s.currentAccess()
	return access.token, access.tokenFile
}

func (s *Server) currentAccess() *access {
	if known := s.access.Load(); known.config == s.host.Config() {
		return known
	}
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	known, cfg := s.access.Load(), s.host.Config()
	if known.config == cfg {
		return known
	}
	next := &access{config: cfg}
	if err := next.readOperatorToken(); err != nil {
		s.options.Logger.Error("keeping the token as it was", "error", err)
		next.token, next.tokenFile = known.token, known.tokenFile
	}
	// The rest takes effect, since a mistake in one entry must not keep a removed caller in.
	if err := next.readCallers(known); err != nil {
		s.options.Logger.Error("some callers are refused until their tokens are fixed", "error", err)
	}
	s.access.Store(next)
	for hash, old := range known.byToken {
		if old != nil && !old.isOperator() && !next.byToken[hash].keepsAllOf(old) {
			old.revoke()
			s.mcp.EndSessionsOf(old.name)
		}
	}
	return next
}

func readAccess(cfg *config.Config) (*access, error) {
	a := &access{config: cfg}
	if err := a.readOperatorToken(); err != nil {
		return nil, err
	}
	return a, a.readCallers(new(access))
}

func (a *access) readOperatorToken() (err error) {
	if token := a.config.Gateway.Token; token != "" {
		if a.token, err = token.BearerToken(a.config, "gateway", "token"); err != nil {
			return fmt.Errorf("%w; or remove the setting to have a token made", err)
		}
		return nil
	}
	a.tokenFile = filepath.Join(a.config.StateDir, "gateway.token")
	if a.token, err = keptToken(a.tokenFile); err != nil {
		return fmt.Errorf("cannot keep a token in stateDir: %w; make that folder writable, or set gateway.token", err)
	}
	return nil
}

// readCallers fills byToken with all the callers that it can, whatever the error.
func (a *access) readCallers(before *access) error {
	tokens, err := a.config.CallerTokens(a.token)
	a.byToken = make(map[[sha256.Size]byte]*caller, len(tokens))
	for token, names := range tokens {
		hash := hashToken(token)
		if a.byToken[hash] = nil; len(names) == 1 {
			a.byToken[hash] = newCaller(names[0], a.config.Gateway.Callers[names[0]], before.byToken[hash])
		}
	}
	return err
}

// keptToken returns the token in file, writing one if there is none. Gateways that start together get the same.
func keptToken(file string) (string, error) {
	if token, err := readToken(file); token != "" || err != nil {
		return token, err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(file + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if token, err := readToken(file); token != "" || err != nil {
		return token, err
	}
	_ = os.Remove(file) // an emptied file would pass on its mode
	token := rand.Text()
	return token, atomicfile.Write(file, []byte(token+"\n"), 0o600)
}

func readToken(file string) (string, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}

func hashToken(text string) [sha256.Size]byte { return sha256.Sum256([]byte(strings.TrimSpace(text))) }

// callerOf gives nil for a request without a valid token.
func (a *access) callerOf(r *http.Request) *caller {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return a.byToken[hashToken(token)]
	}
	return nil
}

// hideTokens removes the headers that carry a token, alone or after any scheme.
func (a *access) hideTokens(header http.Header) {
	carries := func(value string) bool {
		_, afterScheme, _ := strings.Cut(value, " ")
		_, alone := a.byToken[hashToken(value)]
		_, after := a.byToken[hashToken(afterScheme)]
		return alone || after
	}
	for name, values := range header {
		if slices.ContainsFunc(values, carries) {
			delete(header, name)
		}
	}
}

func refuseUnauthorized(w http.ResponseWriter, r *http.Request) {
	skipBody(w, r)
	w.Header().Set("WWW-Authenticate", "Bearer")
	writeJSON(w, http.StatusUnauthorized, []byte(`{"error":{"message":"Unauthorized","type":"unauthorized"}}`))
}
