package loader_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/hosttest"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/loader/internal/specimen"
	"github.com/openclaw-go/openclaw/sdk"
)

// program is the specimen's executable.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "specimen")
	if err != nil {
		panic(err)
	}
	program = filepath.Join(dir, "specimen")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, "./internal/specimen/program")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(dir)
		os.Exit(code)
	}))
}

// rig is a host of specimens, and what they and it have written.
type rig struct {
	*testing.T
	compiledIn bool
	config     *config.Config
	options    loader.Options
	journal    string
	log        hosttest.Log
	host       *loader.Host
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{T: t, config: config.Scratch(t.TempDir()), journal: filepath.Join(t.TempDir(), "journal")}
	r.options = loader.Options{Config: r.config, Logger: slog.New(slog.NewTextHandler(&r.log, nil))}
	return r
}

// bothWays runs a test of the conformance suite on compiled-in plugins and on child processes.
func bothWays(t *testing.T, test func(*rig)) {
	t.Parallel()
	for name, compiledIn := range map[string]bool{"compiled-in": true, "child": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.compiledIn = compiledIn
			test(r)
		})
	}
}

type settings map[string]string

func (r *rig) plugin(id, entries string, own settings) loader.Plugin {
	all := settings{"journal": r.journal, "folder": filepath.Dir(r.journal)}
	maps.Copy(all, own)
	p := loader.Plugin{Manifest: hosttest.Manifest(id, entries), Config: must(json.Marshal(all))}
	if r.compiledIn {
		p.Register = specimen.Register
	} else {
		p.Executable, p.Unconfined = program, !sandbox.Support().Available
	}
	return p
}

func (r *rig) open(plugins ...loader.Plugin) *loader.Session {
	r.Helper()
	r.options.Plugins = plugins
	host, err := loader.Open(r.options)
	r.check(err)
	r.host = host
	r.Cleanup(func() {
		if err := host.Close(); err != nil || r.Failed() {
			r.Errorf("closing: %v\nthe log:\n%.5000s", err, r.log.String())
		}
	})
	return host.Session(loader.SessionOptions{})
}

func (r *rig) session(key string) *loader.Session {
	return r.host.Session(loader.SessionOptions{Key: key})
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) result(s *loader.Session, tool, args string) sdk.Result {
	r.Helper()
	result, err := s.Call(r.Context(), tool, json.RawMessage(args))
	r.check(err)
	return result
}

func (r *rig) answers(s *loader.Session, tool, args, want string) {
	r.Helper()
	if result := r.result(s, tool, args); result.Text() != want || result.IsError {
		r.Errorf("%s %s answered %+v, want %s", tool, args, result, want)
	}
}

func (r *rig) refuses(s *loader.Session, tool, args string, kind error, words ...string) {
	r.Helper()
	_, err := s.Call(r.Context(), tool, json.RawMessage(args))
	if !errors.Is(err, kind) {
		r.Fatalf("%s %.100s gave %v, want %q", tool, args, err, kind)
	}
	r.contains(err.Error(), words...)
}

func (r *rig) contains(text string, words ...string) {
	r.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			r.Errorf("%.2000q lacks %q", text, word)
		}
	}
}

// noted returns the journal's lines that have any of words, or all of them.
func (r *rig) noted(words ...string) []string {
	content, _ := os.ReadFile(r.journal)
	return slices.DeleteFunc(strings.Split(string(content), "\n"), func(line string) bool {
		return line == "" || len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) })
	})
}

func (r *rig) equal(got []string, want ...string) {
	r.Helper()
	if !slices.Equal(got, want) {
		r.Errorf("got\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting: %s", what)
		}
	}
}

func (r *rig) awaitNote(word string) {
	r.Helper()
	r.eventually(word, func() bool { return len(r.noted(word)) > 0 })
}

func (r *rig) status(id string) loader.PluginStatus {
	all := r.host.Status()
	return all[slices.IndexFunc(all, func(s loader.PluginStatus) bool { return s.ID == id })]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type agentFunc func(context.Context, loader.Turn) (string, error)

func (f agentFunc) Reply(ctx context.Context, turn loader.Turn) (string, error) { return f(ctx, turn) }
