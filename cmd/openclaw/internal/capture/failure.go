package capture

import (
	"context"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Failure is a server that did not start, or did not list its tools.
type Failure struct {
	Cause error
	// LastWords are the last lines that it printed.
	LastWords []string
	// Remedies are what its words suggest that it lacks.
	Remedies []Remedy
}

// Remedy is one change that may let a server start: as flags of init, and as an edit of the manifest.
type Remedy struct{ Flags, Edit string }

func (f *Failure) Unwrap() error { return f.Cause }

func (f *Failure) Error() string {
	text := diag.Line(f.Cause.Error())
	if len(f.LastWords) > 0 {
		text += "\nThe server's last words:"
	}
	for _, line := range f.LastWords {
		text += "\n  " + diag.Line(line)
	}
	return text
}

const (
	maxLines     = 20
	maxLineBytes = 500
)

// lastWords is a log that keeps the end of what a server prints, with the host's hints.
type lastWords struct {
	mu    sync.Mutex
	lines []string
}

func (*lastWords) Enabled(context.Context, slog.Level) bool { return true }
func (l *lastWords) WithAttrs([]slog.Attr) slog.Handler     { return l }
func (l *lastWords) WithGroup(string) slog.Handler          { return l }

func (l *lastWords) Handle(_ context.Context, record slog.Record) error {
	if strings.HasPrefix(record.Message, "    at ") { // a line of Node's stack
		return nil
	}
	line := strings.ToValidUTF8(record.Message[:min(len(record.Message), maxLineBytes)], "")
	for attr := range record.Attrs {
		line += " (" + attr.Value.String() + ")"
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines[max(len(l.lines)-maxLines+1, 0):], line)
	return nil
}

func (l *lastWords) failure(m *schema.Manifest, cause error) *Failure {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &Failure{cause, l.lines, remedies(m, cause.Error()+"\n"+strings.Join(l.lines, "\n"))}
}

// remedies reads a server's complaints. They are advice for a person, and grant nothing.
func remedies(m *schema.Manifest, said string) (found []Remedy) {
	add := func(flags, edit string) {
		if remedy := (Remedy{flags, edit}); len(found) < 5 && !slices.Contains(found, remedy) {
			found = append(found, remedy)
		}
	}
	hosts := regexp.MustCompile(`(?:ENOTFOUND |EAI_AGAIN |lookup |network: \[\\?"|connect E[A-Z]+ )([a-z0-9][a-z0-9.-]*(?::\d+)?)`)
	for _, match := range hosts.FindAllStringSubmatch(said, -1) {
		if host := strings.TrimSuffix(match[1], ":443"); !strings.HasSuffix(host, ".invalid") {
			add("--allow "+host, "add "+host+" to permissions.network")
		}
	}
	for _, name := range regexp.MustCompile(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b`).FindAllString(said, -1) {
		switch _, passed := m.MCP.Env[name]; {
		case regexp.MustCompile(`^(ERR|EAI|UND|NODE|MODULE)_`).MatchString(name): // Node's own error codes
		case passed && m.HoldsSecret([]string{name}):
			add("--set "+diag.ShellLine(name+"=${"+name+"}"), "give it a real value with --set "+diag.ShellLine(name+"=${"+name+"}"))
		case !passed:
			add("--env "+name, "pass "+name+" in mcp.env")
		}
	}
	lower := strings.ToLower(said)
	if !m.Permissions.Workspace.Covers(schema.AccessRead) && regexp.MustCompile(`\b(director(y|ies)|folder|workspace)\b`).MatchString(lower) {
		add("--workspace read -- '${workspace}'", "set permissions.workspace, and pass ${workspace} in mcp.args")
	}
	if strings.Contains(said, "${stateDir}") {
		add("--env 'NAME=${stateDir}/FILE', with the variable that its documentation names", "give it a path under ${stateDir}")
	}
	if regexp.MustCompile(`spawn\w* .*EPERM|fork/exec|sandbox: false`).MatchString(said) {
		add("--no-sandbox, since it starts other programs", "pass --no-sandbox, since it starts other programs")
	}
	if found == nil || regexp.MustCompile(`usage:|argument|did not answer`).MatchString(lower) {
		add("-- ARG..., with the arguments that its documentation gives for stdio", "put the arguments that it needs in mcp.args")
	}
	return found
}
