// Command notes keeps notes for each agent, in that agent's private folder.
// The tools are here; notebook.go has the file.
package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/openclaw-go/openclaw/sdk"
)

func main() { sdk.Main(Bind(func(*sdk.API, Config) Plugin { return notes{} })) }

type notes struct{}

func (notes) NewTools(session sdk.ToolContext) (Tools, error) {
	return notebook{folder: session.AgentDir}, nil
}

type note struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

func (b notebook) NotesAdd(ctx context.Context, in NotesAddInput) (any, error) {
	if strings.TrimSpace(in.Text) == "" {
		return nil, errors.New("the note is blank; put what to remember in text")
	}
	added := note{Time: time.Now().UTC().Truncate(time.Second), Text: in.Text}
	return added, b.append(ctx, added)
}

type searchResult struct {
	// Total counts the matches past the limit too.
	Total int    `json:"total"`
	Notes []note `json:"notes"`
}

func (b notebook) NotesSearch(ctx context.Context, in NotesSearchInput) (any, error) {
	words := strings.Fields(fold(sdk.Value(in.Query)))
	found := searchResult{Notes: []note{}}
	err := b.each(ctx, func(n note) {
		text := fold(n.Text)
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			return
		}
		found.Total++
		if found.Notes = append(found.Notes, n); len(found.Notes) > in.Limit {
			found.Notes = found.Notes[1:]
		}
	})
	slices.Reverse(found.Notes)
	return found, err
}

// fold goes through upper case because some letters have two lower-case forms.
func fold(text string) string { return strings.ToLower(strings.ToUpper(text)) }
