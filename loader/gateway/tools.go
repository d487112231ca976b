package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/budget"
)

// invocation is the body of POST /tools/invoke. Other keys are ignored, as the TypeScript OpenClaw's clients send some.
type invocation struct {
	Tool       string         `json:"tool"`
	Name       string         `json:"name"`
	Args       jsontext.Value `json:"args"`
	SessionKey string         `json:"sessionKey"`
	AgentID    string         `json:"agentId"`
}

func parseInvocation(body []byte) (call invocation, err error) {
	if err := json.Unmarshal(body, &call); err != nil {
		return call, explainBody(err)
	}
	if call.Tool = cmp.Or(call.Tool, call.Name); call.Tool == "" {
		return call, errors.New(`the body names no tool; send {"tool": NAME, "args": {...}}`)
	}
	if call.Args.Kind() == 'n' {
		call.Args = nil
	}
	return call, nil
}

func explainBody(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the body has the duplicate key %.100q", syntax.JSONPointer.LastToken())
		}
		return fmt.Errorf("the body is not JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok && mismatch.JSONPointer != "" {
		return fmt.Errorf("%s must be a string", mismatch.JSONPointer.LastToken())
	}
	return errors.New(`the body must be an object: {"tool": NAME, "args": {...}}`)
}

// session returns the session that a caller names. A key of the form agent:ID:... implies its agent.
func (s *Server) session(r *http.Request, caller *caller, agentID, key string) (*loader.Session, error) {
	if key == "main" {
		key = ""
	}
	if rest, ok := strings.CutPrefix(key, "agent:"); ok {
		if implied, _, ok := strings.Cut(rest, ":"); ok {
			if agentID = cmp.Or(agentID, implied); agentID != implied {
				return nil, fmt.Errorf("sessionKey belongs to the agent %.100q, but agentId is %.100q", implied, agentID)
			}
		}
	}
	return s.host.Session(loader.SessionOptions{
		AgentID: agentID, Key: key, Channel: r.Header.Get("X-Openclaw-Message-Channel"), Caller: caller.name,
	}), nil
}

func (s *Server) serveInvoke(w http.ResponseWriter, r *http.Request, caller *caller) {
	body, lease := s.readBody(w, r)
	if lease == nil {
		return
	}
	defer lease.Release()
	w = &pacedAnswer{w, lease, s.options.StallTimeout}
	call, err := parseInvocation(body)
	var session *loader.Session
	if err == nil {
		session, err = s.session(r, caller, call.AgentID, call.SessionKey)
	}
	if err != nil {
		writeError(w, http.StatusBadRequest, invalidRequest, err.Error())
		return
	}
	switch result, err := session.Call(budget.With(r.Context(), lease), call.Tool, []byte(call.Args)); {
	case err != nil:
		writeHostError(w, err)
	case result.IsError:
		writeError(w, http.StatusInternalServerError, toolError, cmp.Or(result.Text(), call.Tool+" failed"))
	default:
		answer := encodeResult(result)
		lease.Shrink(cap(answer))
		writeJSON(w, http.StatusOK, answer)
	}
}

func (s *Server) serveTools(w http.ResponseWriter, r *http.Request, caller *caller) {
	query := r.URL.Query()
	session, err := s.session(r, caller, query.Get("agentId"), query.Get("sessionKey"))
	if err != nil {
		writeError(w, http.StatusBadRequest, invalidRequest, err.Error())
		return
	}
	tools, err := session.Tools(r.Context())
	var body []byte
	if err == nil {
		body, err = json.Marshal(struct {
			OK    bool          `json:"ok"`
			Tools []loader.Tool `json:"tools"`
		}{true, tools})
	}
	if err != nil {
		writeHostError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, body)
}
