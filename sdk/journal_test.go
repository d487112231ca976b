package sdk

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestStoredJournals(t *testing.T) {
	for stored, want := range map[string]string{
		`{"version":1,"seen":[4],"chats":{"7":{"inbox":[{"text":"a"}],"outbox":[{"text":"b","quote":"3"}]}}}`: "2 true <nil>",
		`{"version":2,"chats":[]}`: "update the plugin",
		`{"version":1,"se`:         "move the file away",
		``:                         "move the file away",
	} {
		api := &API{StateDir: t.TempDir()}
		if err := os.WriteFile(filepath.Join(api.StateDir, "j.json"), []byte(stored), 0o600); err != nil {
			t.Fatal(err)
		}
		j := api.NewJournal(JournalOptions{Name: "j"})
		err := j.file.refresh()
		if got := fmt.Sprint(j.file.latest().size(), j.Seen(4), err); !strings.Contains(got, want) {
			t.Errorf("%s: %s", stored, got)
		}
	}
}

func TestProcessesThatShareAJournalLoseNothing(t *testing.T) {
	api := &API{StateDir: t.TempDir()}
	var writers sync.WaitGroup
	for range 4 {
		j := api.NewJournal(JournalOptions{Name: "j"})
		writers.Go(func() {
			for range 10 {
				if err := j.AddBatch(make([]InboundMessage, 25), nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	j := api.NewJournal(JournalOptions{Name: "j"})
	if err := j.file.refresh(); err != nil || j.file.latest().size() != 1000 || !j.Full() {
		t.Errorf("%d of 1000 messages, %v", j.file.latest().size(), err)
	}
}
