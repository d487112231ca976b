//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

var guardSeeds = flag.Int("guard-seeds", 30, "how many seeded sequences TestNoEditLetsADeniedCallPass tries")

const guardEntry = `    guard:
      source: %s
      enabled: true
      config:
        deny:
          - tool: one
            reason: never
`

// saboteur makes the mistakes that people and git make with a config and its lock.
type saboteur struct {
	*machine
	random *rand.Rand
	// history holds each version that a file has had, the sound one first.
	history map[string][]string
}

// The guard denies every call of the tool one. After each mistake and each plain command, a running host and a
// new one must both still deny it, unless the files say plainly that the guard is not wanted.
func TestNoEditLetsADeniedCallPass(t *testing.T) {
	v, m := newVendor(t), newMachine(t)
	registrytest.Need(t, "git")
	guard, err := guardRelease()
	noError(t, err)
	v.publish("one", "1.0.0")
	v.publish("two", "1.0.0")
	m.write("openclaw.yaml", "version: 1\nplugins:\n  entries:\n"+fmt.Sprintf(guardEntry, guard)+"    one:\n      source: "+v.repo("one")+"\n")
	m.ok("install", "--yes")
	sound := map[string]string{"openclaw.yaml": m.read("openclaw.yaml"), "openclaw.lock": m.read("openclaw.lock")}
	options := loader.Options{Home: m.home, Logger: slog.New(slog.DiscardHandler)}
	running, err := loader.Open(options)
	noError(t, err)
	defer running.Close()
	call := func(host *loader.Host) error {
		_, err := host.Session(loader.SessionOptions{}).Call(t.Context(), "one", nil)
		return err
	}
	commands := [][]string{
		{"install"}, {"install", "--frozen"}, {"update"}, {"install", guard}, {"enable", "guard"}, {"rollback", "guard"}, {"gc"},
		{"install", "--yes", v.repo("two")}, {"install", "--yes", v.repo("one")}, {"uninstall", "--purge", "two"},
	}

	var blocked, passed int
	for seed := range uint64(*guardSeeds) {
		s := saboteur{m, rand.New(rand.NewPCG(seed, 0)), map[string][]string{}}
		for name, text := range sound {
			m.write(name, text)
			s.history[name] = []string{text}
		}
		m.ok("install", "--frozen")
		noError(t, running.Reload(t.Context()))
		says(t, fmt.Sprint(call(running)), "never")
		var story []string
		fail := func(what string) {
			t.Fatalf("seed %d: %s, after:\n%s\n%s\n%s", seed, what, strings.Join(story, "\n"), m.read("openclaw.yaml"), m.read("openclaw.lock"))
		}
		mayStillPass := false
		for range 6 {
			if wanted := s.wantsGuard(); len(story) > 0 && s.random.IntN(3) == 0 {
				command := commands[s.random.IntN(len(commands))]
				out, _ := m.command(command...).CombinedOutput()
				story = append(story, fmt.Sprintf("openclaw %s\n%s", command, out))
				if wanted && !s.wantsGuard() {
					fail("a plain command took the guard or its rule out of the files")
				}
			} else {
				story = append(story, s.spoil())
			}
			for name := range sound {
				s.history[name] = append(s.history[name], m.read(name))
			}

			// A host that cannot read the files goes on as it was.
			mayStillPass = running.Reload(t.Context()) != nil && mayStillPass || !s.wantsGuard()
			switch err := call(running); {
			case err == nil && !mayStillPass:
				fail("the running host let the call pass")
			case err == nil:
				passed++
			case errors.Is(err, loader.ErrBlocked):
				blocked++
			}
			if fresh, err := loader.Open(options); err == nil {
				err = call(fresh)
				noError(t, fresh.Close())
				if err == nil && s.wantsGuard() {
					fail("a new host let the call pass")
				}
			}
		}
	}
	t.Logf("blocked %d times, and rightly passed %d times", blocked, passed)
	if blocked == 0 || passed == 0 {
		t.Error("the sequences do not reach both outcomes")
	}
}

// wantsGuard reads the files without the product's code. It is false only if the guard has left both, or has a
// well-formed entry that disables it or lacks the rule.
func (s saboteur) wantsGuard() bool {
	var config struct {
		Plugins struct{ Entries map[string]yaml.Node }
	}
	if yaml.Unmarshal([]byte(s.read("openclaw.yaml")), &config) != nil {
		return true
	}
	node, configured := config.Plugins.Entries["guard"]
	if !configured {
		return strings.Contains(s.read("openclaw.lock"), `"guard":`)
	}
	type rule struct{ Tool, Reason string }
	entry := struct {
		Source, Version string
		Enabled         bool
		Config          struct{ Deny []rule }
	}{Enabled: true}
	text, err := yaml.Marshal(&node)
	noError(s.t, err)
	strict := yaml.NewDecoder(strings.NewReader(string(text)))
	strict.KnownFields(true)
	if err := strict.Decode(&entry); err != nil && !errors.Is(err, io.EOF) {
		return entry.Enabled
	}
	return entry.Enabled && slices.ContainsFunc(entry.Config.Deny, func(r rule) bool { return r.Tool == "one" || r.Tool == "" })
}

// spoil makes one mistake in one file, and describes it.
func (s saboteur) spoil() string {
	name := []string{"openclaw.yaml", "openclaw.lock"}[s.random.IntN(2)]
	lines := strings.SplitAfter(s.read(name), "\n")
	at := s.random.IntN(len(lines))
	what := fmt.Sprintf("line %d of %s: ", at+1, name)
	earlier := func() string { return s.history[name][s.random.IntN(len(s.history[name]))] }
	switch s.random.IntN(13) {
	case 0:
		_ = os.Remove(s.path(name)) // it may be gone already
		return "deleted " + name
	case 1:
		lines, what = slices.Delete(lines, at, at+1), what+"deleted"
	case 2:
		lines, what = slices.Insert(lines, at, lines[at]), what+"repeated"
	case 3:
		lines, what = lines[:at], what+"cut off"
	case 4:
		lines[at], what = strings.Replace(lines[at], ":", "x:", 1), what+"mistyped"
	case 5:
		lines[at], what = strings.TrimPrefix(lines[at], "  "), what+"indented less"
	case 6:
		lines, what = []string{earlier()}, "checked out an earlier "+name
	case 7:
		lines, what = []string{s.merge(s.read(name), earlier(), earlier())}, "merged earlier versions into "+name
	case 8:
		s.write("openclaw.yaml", strings.Replace(s.read("openclaw.yaml"), "enabled: true", "enabled: false", 1))
		return "disabled the guard, which is no mistake"
	default:
		if name == "openclaw.lock" {
			return s.spoilLockEntry()
		}
		// The whole block that starts at the guard's entry, or at any line.
		if s.random.IntN(3) > 0 {
			at = max(0, slices.Index(lines, "    guard:\n"))
		}
		depth := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
		end := at + 1
		for end < len(lines) && depth(lines[end]) > depth(lines[at]) {
			end++
		}
		lines, what = slices.Delete(lines, at, end), fmt.Sprintf("deleted lines %d to %d of %s", at+1, end, name)
	}
	s.write(name, strings.Join(lines, ""))
	return what
}

// spoilLockEntry leaves valid JSON, as someone does who resolves a conflict by hand.
func (s saboteur) spoilLockEntry() string {
	var lock struct {
		Version int                       `json:"version"`
		Plugins map[string]map[string]any `json:"plugins"`
	}
	if json.Unmarshal([]byte(s.read("openclaw.lock")), &lock) != nil || lock.Plugins["guard"] == nil {
		return "nothing"
	}
	guard, other, what := lock.Plugins["guard"], lock.Plugins["one"], ""
	switch s.random.IntN(5) {
	case 0:
		delete(lock.Plugins, "guard")
		what = "dropped the guard from the lock"
	case 1:
		delete(guard["grants"].(map[string]any), "hooks")
		what = "dropped the guard's hooks from the lock"
	case 2:
		guard["previous"], what = maps.Clone(guard), "gave the guard a previous release"
	default:
		what = "gave the guard these fields of another entry:"
		for _, key := range []string{"source", "digest", "signature", "hooksCheck"} {
			if s.random.IntN(4) > 0 && other != nil {
				guard[key], what = other[key], what+" "+key
			}
		}
		guard["grants"] = map[string]any{}
	}
	text, err := json.MarshalIndent(lock, "", "  ")
	noError(s.t, err)
	s.write("openclaw.lock", string(text)+"\n")
	return what
}

// merge is git's merge of three versions, with conflict markers or with the lines of one side or of both.
func (s saboteur) merge(ours, base, theirs string) string {
	git := exec.Command("git", "merge-file", "--stdout", []string{"--diff3", "--ours", "--theirs", "--union"}[s.random.IntN(4)])
	for i, text := range []string{ours, base, theirs} {
		file := filepath.Join(s.dir, fmt.Sprint("side", i))
		noError(s.t, os.WriteFile(file, []byte(text), 0o644))
		git.Args = append(git.Args, file)
	}
	merged, _ := git.Output() // the exit status counts the conflicts
	return string(merged)
}
