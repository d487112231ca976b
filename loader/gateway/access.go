package gateway

import (
	"crypto/rand"
	"crypto/subtle"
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
	token  []byte
	// tokenFile is empty if the config gives the token.
	tokenFile string
}

// Token returns the bearer token now in force, and the file that keeps it if the gateway made it.
func (s *Server) Token() (token, file string) {
	access := s.currentAccess()
	return string(access.token), access.tokenFile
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
	next, err := readAccess(cfg)
	if err != nil {
		s.options.Logger.Error("keeping the token as it was", "error", err)
		next = &access{cfg, known.token, known.tokenFile}
	}
	s.access.Store(next)
	return next
}

func readAccess(cfg *config.Config) (*access, error) {
	if cfg.Gateway.Token == "" {
		file := filepath.Join(cfg.StateDir, "gateway.token")
		token, err := keptToken(file)
		if err != nil {
			return nil, fmt.Errorf("cannot keep a token in stateDir: %w; make that folder writable, or set gateway.token", err)
		}
		return &access{cfg, []byte(token), file}, nil
	}
	token, err := cfg.Gateway.Token.ExpandAt(cfg, "gateway", "token")
	if err != nil {
		return nil, err
	}
	// HTTP drops the space around a header's value, so no caller could send it.
	if token = strings.TrimSpace(token); token == "" || strings.ContainsAny(token, "\r\n") {
		return nil, errors.New("gateway.token must be one line, and not empty; remove the setting to have a token made")
	}
	return &access{config: cfg, token: []byte(token)}, nil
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

func (a *access) isToken(text string) bool {
	return subtle.ConstantTimeCompare([]byte(strings.TrimSpace(text)), a.token) == 1
}

func (a *access) authorizes(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && a.isToken(token)
}

// hideToken removes the headers that carry the token, alone or after any scheme.
func (a *access) hideToken(header http.Header) {
	carries := func(value string) bool {
		_, afterScheme, _ := strings.Cut(value, " ")
		return a.isToken(value) || a.isToken(afterScheme)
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
