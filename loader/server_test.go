package loader_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/schema"
)

const serverToken = "tok-1f2e3d4c5b6a"

// newServerRig returns a rig, and the plugin of testdata/server.cjs.
func newServerRig(t *testing.T) (*rig, loader.Plugin) {
	registrytest.Need(t, "node")
	if support := loader.Sandbox(); !support.Available {
		t.Skip(support)
	}
	t.Parallel()
	r := newRig(t)
	var packed bytes.Buffer
	r.check(registry.WriteTree(&packed, map[string]string{"server.cjs": "testdata/server.cjs"}))
	archive := filepath.Join(t.TempDir(), "tree")
	r.check(os.WriteFile(archive, packed.Bytes(), 0o644))
	m := must(schema.Parse([]byte(`{"apiVersion": "openclaw.plugin/v1", "id": "server", "version": "1.0.0", "description": "A server.",
		"mcp": {"runtime": "node", "entry": "server.cjs", "args": ["${workspace}", ["--token", "${config.token}"], ["--mode", "${config.mode}"]],
			"env": {"TOKEN": "${config.token}", "STATE": "${stateDir}", "MODE": "${config.mode}"}, "instructions": "Pinned."},
		"secrets": ["token"], "permissions": {"workspace": "write", "memoryMiB": 128},
		"tools": {"about": {}, "read": {}, "write": {}, "count": {}, "misbehave": {}, "parts": {"outputSchema": {"type": "object"}},
			"echo": {"description": "Pinned.", "inputSchema": {"properties": {"id": {"type": "string", "format": "uuid"}, "depth": {"default": 2}}}}}}`)))
	return r, loader.Plugin{Manifest: m, Executable: archive, Config: []byte(`{"token": "` + serverToken + `"}`)}
}

type aboutServer struct {
	PID, Cancelled int
	Args           []string
	Env            map[string]string
}

func (r *rig) about(s *loader.Session) (about aboutServer) {
	r.Helper()
	r.check(json.Unmarshal([]byte(r.result(s, "about", "").Text()), &about))
	return about
}

func TestAServerIsListedFromItsManifestAlone(t *testing.T) {
	r, server := newServerRig(t)
	s := r.open(server)
	before := must(json.Marshal(must(s.Tools(t.Context()))))
	if r.contains(string(before), `"description":"Pinned."`); r.status("server").State != "idle" {
		t.Error("listing started the server")
	}
	r.answers(s, "misbehave", `{"how": "add"}`, "added")
	r.equal([]string{string(must(json.Marshal(must(s.Tools(t.Context()))))), s.Instructions()},
		string(before), "About the tools of server:\nPinned.")
	r.refuses(s, "extra", "", loader.ErrNotFound)
	r.contains(r.log.String(), "A banner, which is not JSON.")
}

func TestAServerGetsArgumentsAndGivesResultsUnchanged(t *testing.T) {
	r, server := newServerRig(t)
	s := r.open(server)
	r.answers(s, "echo", `{"id": "no uuid"}`, `{"id":"no uuid"}`)
	r.refuses(s, "echo", `{"id": 1}`, loader.ErrInvalid)
	r.contains(string(must(json.Marshal(r.result(s, "parts", "")))), `"structuredContent":{"id":12345678901234567891}`,
		`"type":"audio"`, `"data":"AQI="`, `"uri":"a:b"`, `"text":"C"`)

	var reports []string
	watched := loader.WithProgress(t.Context(), func(p loader.Progress) { reports = append(reports, fmt.Sprint(p.Done, "/", p.Total)) })
	must(s.Call(watched, "count", nil))
	r.equal(reports, "1/2", "2/2")

	// The server never answers this call.
	cancelled, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := s.Call(cancelled, "misbehave", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	r.eventually("the server to hear of the cancellation", func() bool { return r.about(s).Cancelled == 1 })
}

func TestAServersOddAnswersReachTheCaller(t *testing.T) {
	r, server := newServerRig(t)
	s := r.open(server)
	r.answers(s, "misbehave", `{"how": "batch"}`, "batched")
	r.contains(r.log.String(), "[1, 2]")
	cut := r.result(s, "misbehave", `{"how": "cut"}`)
	r.equal([]string{cut.Text(), string(cut.StructuredContent)}, "a\uFFFD", "{\"cut\":\"\uFFFD\"}")
	refusal := r.result(s, "misbehave", `{"how": "refuse oddly"}`)
	if r.contains(refusal.Text(), "no such ticket"); !refusal.IsError {
		t.Error("the refusal counts as a success")
	}
}

// A release that is built on the SDK can write where the next one, a server, has its state folder.
func TestAServerGetsNoFolderThroughALinkInItsState(t *testing.T) {
	r, server := newServerRig(t)
	r.config.Agents["ada"] = config.Agent{Workspace: t.TempDir()}
	agents, private := filepath.Dir(r.about(r.open(server)).Env["STATE"]), t.TempDir()
	r.check(os.Symlink(private, filepath.Join(agents, "ada")))
	ada := r.host.Session(loader.SessionOptions{AgentID: "ada"})
	_, err := ada.Call(t.Context(), "write", fmt.Appendf(nil, `{"path": %q}`, filepath.Join(private, "note")))
	if r.contains(fmt.Sprint(err), "symbolic link"); len(must(os.ReadDir(private))) > 0 {
		t.Error("the server wrote outside its grants")
	}
}

func TestAServersSecretIsInNoProcessListAndNoResult(t *testing.T) {
	r, server := newServerRig(t)
	s := r.open(server)
	about := r.about(s)
	if _, set := about.Env["MODE"]; set || len(about.Args) != 3 || about.Args[1] != "--token" || about.Args[2] != about.Env["TOKEN"] {
		t.Errorf("an unset setting must be left out, and the secret passed: %+v", about)
	}
	refusal := r.result(s, "misbehave", `{"how": "refuse"}`)
	shown := fmt.Sprint(about, refusal.Text(), string(must(os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", about.PID)))))
	if r.contains(shown, "no, ", "server.cjs"); !refusal.IsError || strings.Contains(shown, serverToken) {
		t.Error(shown)
	}
}

func TestEachAgentHasAServerOfItsOwn(t *testing.T) {
	r, server := newServerRig(t)
	r.config.Agents["ada"] = config.Agent{Workspace: t.TempDir()}
	main := r.open(server)
	ada := r.host.Session(loader.SessionOptions{AgentID: "ada"})
	own, other := r.about(main), r.about(ada)
	if own.PID == other.PID || own.PID != r.about(r.session("another session")).PID {
		t.Errorf("one process for each agent: %d, %d", own.PID, other.PID)
	}
	for _, folder := range []string{own.Args[0], own.Env["STATE"]} {
		file := fmt.Sprintf(`{"path": %q, "content": "mine"}`, filepath.Join(folder, "note"))
		r.answers(main, "write", file, "written")
		r.answers(main, "read", file, "mine")
		r.contains(r.result(ada, "read", file).Text(), "EACCES")
	}
	r.contains(r.result(main, "write", "").Text(), "EACCES", "${stateDir}")
}

func TestAServerThatFailsIsStartedAgain(t *testing.T) {
	for how, want := range map[string]string{
		"crash": "the last straw", "spin": "timed out", "grow": "over its ceiling of 128 MiB", "flood": "limits.payloadMiB",
		"lack": "Cannot find module 'absent'",
	} {
		t.Run(how, func(t *testing.T) {
			r, server := newServerRig(t)
			if r.config.Limits.PayloadMiB = 1; how == "spin" {
				server.Manifest.Tools["misbehave"] = schema.Tool{EnabledByDefault: true, Timeout: "100ms"}
			}
			s := r.open(server)
			before := r.about(s).PID
			_, err := s.Call(t.Context(), "misbehave", []byte(`{"how": "`+how+`"}`))
			r.contains(fmt.Sprint(err), want)
			r.eventually("the server to be ended", func() bool { return r.status("server").PID != before })
			if r.about(s).PID == before {
				t.Error("the same process answers")
			}
		})
	}
}

func TestAServerThatOutlastsACallButAnswersAPingStays(t *testing.T) {
	r, server := newServerRig(t)
	server.Manifest.Tools["misbehave"] = schema.Tool{EnabledByDefault: true, Timeout: "50ms"}
	s := r.open(server)
	before := r.about(s).PID
	r.refuses(s, "misbehave", "", loader.ErrTimeout)
	r.eventually("the server to hear of the cancellation", func() bool { return r.about(s).Cancelled == 1 })
	if r.about(s).PID != before {
		t.Error("the server was restarted")
	}
}

func TestAServerIsUpdatedUnderItsCalls(t *testing.T) {
	r, server := newServerRig(t)
	s := r.open(server)
	r.about(s)
	server.Config = []byte(`{"mode": "new"}`)
	replaced := make(chan error, 1)
	go func() { replaced <- r.host.Replace(t.Context(), server) }()
	r.eventually("the new server to answer", func() bool { return slices.Contains(r.about(s).Args, "new") })
	r.check(<-replaced)

	// One that cannot start leaves the last good one serving.
	server.Manifest = new(*server.Manifest)
	server.Manifest.MCP = &schema.Server{Runtime: schema.RuntimeNode, Entry: "server.cjs", Env: map[string]string{"NEEDS": "API_KEY"}}
	r.contains(fmt.Sprint(r.host.Replace(t.Context(), server)), "still serving", "API_KEY is not set")
	r.equal(r.about(s).Args[1:], "--mode", "new")
}
