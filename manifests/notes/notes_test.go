package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/sdktest"
)

func add(t *testing.T, s *sdktest.Session, text string) {
	t.Helper()
	if result, err := s.TryCall("notes_add", NotesAddInput{Text: text}); err != nil || result.IsError {
		t.Errorf("adding %q: %v %s", text, err, result.Text())
	}
}

func find(t *testing.T, s *sdktest.Session, query string, limit int) (texts []string, total int) {
	t.Helper()
	var found searchResult
	if text := s.Call("notes_search", NotesSearchInput{Query: &query, Limit: limit}).Text(); json.Unmarshal([]byte(text), &found) != nil {
		t.Fatal(text)
	}
	for _, n := range found.Notes {
		texts = append(texts, n.Text)
	}
	return texts, found.Total
}

func TestManifestMatchesCode(t *testing.T) { sdktest.Check(t, ".") }

func TestSearch(t *testing.T) {
	p := sdktest.Start(t, ".", sdktest.Options{Agents: []string{"other"}})
	s := p.Session(sdk.Session{})
	if got := p.Call("notes_search", nil).Text(); got != `{"total":0,"notes":[]}` {
		t.Errorf("with no notes: %s", got)
	}
	long := strings.Repeat("<", 16384) // 6 bytes each in the file
	for _, text := range []string{"Buy milk", long, "MILK the\n\"cow\"", "οδος", "buy bread"} {
		add(t, s, text)
	}
	for query, want := range map[string][]string{
		"milk": {"MILK the\n\"cow\"", "Buy milk"}, "milk  BUY": {"Buy milk"}, "ΟΔΟΣ": {"οδος"}, "<<": {long}, "text": nil,
	} {
		if got, _ := find(t, s, query, 20); !slices.Equal(got, want) {
			t.Errorf("%q found %.50q", query, got)
		}
	}
	if got, total := find(t, s, "", 2); total != 5 || !slices.Equal(got, []string{"buy bread", "οδος"}) {
		t.Errorf("the newest two of %d: %q", total, got)
	}
	if !p.Call("notes_add", NotesAddInput{Text: " \n"}).IsError {
		t.Error("a blank note was taken")
	}
	if _, total := find(t, p.Session(sdk.Session{SessionKey: "agent:main:second"}), "", 1); total != 5 {
		t.Errorf("another session of the agent sees %d notes", total)
	}
	if _, total := find(t, p.Session(sdk.Session{AgentID: "other"}), "", 1); total != 0 {
		t.Errorf("another agent sees %d notes", total)
	}
}

func TestNotesOfSeveralProcessesOutlastAKill(t *testing.T) {
	p := sdktest.Start(t, ".")
	var writers sync.WaitGroup
	for i, host := range []*sdktest.Plugin{p, p.Twin()} {
		for j := range 40 {
			writers.Go(func() { add(t, host.Session(sdk.Session{}), fmt.Sprint(i, j, strings.Repeat("x", 9000))) })
		}
	}
	writers.Wait()
	p.Kill()
	p.Restart()
	got, _ := find(t, p.Session(sdk.Session{}), "", 100)
	if slices.Sort(got); len(got) != 80 || len(slices.Compact(got)) != 80 {
		t.Errorf("%d notes are left of 80", len(got))
	}
}

func TestStoredLines(t *testing.T) {
	const whole = `{"v":1,"time":"2026-01-02T03:04:05Z","text":"first"}` + "\n"
	for name, c := range map[string]struct{ stored, want string }{
		"torn":          {whole + `{"v":1,"time":"2026-01-02T03:04:05Z","te`, "next first"},
		"zeroed":        {whole + "\x00\x00\x00", "next first"},
		"no line break": {strings.TrimSpace(whole), "next first"},
		"newer format":  {`{"v":2,"text":[]}` + "\n", "the notes are in format 2, from a newer version of this plugin; update the plugin"},
	} {
		book := notebook{t.TempDir()}
		if err := os.WriteFile(filepath.Join(book.folder, "notes.jsonl"), []byte(c.stored), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := book.NotesAdd(t.Context(), NotesAddInput{Text: "next"}); err != nil {
			t.Fatal(err)
		}
		var got []string
		result, err := book.NotesSearch(t.Context(), NotesSearchInput{Limit: 9})
		found, _ := result.(searchResult)
		for _, n := range found.Notes {
			got = append(got, n.Text)
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %q", name, got)
		}
	}
}
