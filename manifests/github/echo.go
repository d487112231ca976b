package main

import (
	"fmt"
	"strings"
	"time"
)

// GitHub reports the plugin's own writes back as events, and an agent that answers those would never stop.
// The sender does not give them away, since the token's owner also writes by hand. So each write first
// notes in the ledger what it will cause.

const (
	// maxWriting is the most bytes of text that a tool takes.
	maxWriting = 4 * 65536
	// echoWindow is how long after a write the events that it only may cause are taken for its own.
	echoWindow = time.Minute
)

// echoes are the ledger's keys for what one write causes.
type echoes struct {
	// certain each come once. possible may come any number of times, within echoWindow.
	certain, possible []string
}

// echoesOf lists what follows from a new thread, whose number is 0, or from a comment, whose title is empty.
func echoesOf(repo string, number int, title, body string, labels []string) echoes {
	key := writingKey(repo, number, title, body)
	e := echoes{certain: []string{key}}
	if number == 0 {
		e.possible = append(e.possible, reviewRequestKey(key))
	}
	for _, label := range labels {
		e.certain, e.possible = append(e.certain, labelingKey(key, label)), append(e.possible, newLabelKey(repo, label))
	}
	return e
}

func writingKey(repo string, number int, title, body string) string {
	// GitHub may trim text and change its line ends, and does not heed case in a repository's name.
	tidy := func(text string) string {
		return strings.ReplaceAll(clip(strings.TrimSpace(text), maxWriting), "\r", "")
	}
	return fmt.Sprintf("writing %q %d %q %q", strings.ToLower(repo), number, tidy(title), tidy(body))
}

func labelingKey(writing, label string) string {
	return fmt.Sprintf("%s labeled %q", writing, strings.ToLower(strings.TrimSpace(label)))
}

// reviewRequestKey stands for the requests that GitHub sends to code owners in the author's name.
func reviewRequestKey(writing string) string { return writing + " review requested" }

// newLabelKey stands for the creation of a label that the repository did not have.
func newLabelKey(repo, label string) string {
	return fmt.Sprintf("label %q %q", strings.ToLower(repo), strings.ToLower(strings.TrimSpace(label)))
}

func (l *ledger) expect(e echoes) error {
	for _, key := range e.certain {
		if err := l.addOne(key); err != nil {
			return err
		}
	}
	for _, key := range e.possible {
		if err := l.put(key); err != nil {
			return err
		}
	}
	return nil
}

// cancel undoes expect, for a write that GitHub refused.
func (l *ledger) cancel(e echoes) {
	for _, key := range e.certain {
		l.removeOne(key)
	}
}

// takeEcho reports whether one of the plugin's own writes caused the event.
func (l *ledger) takeEcho(e event) bool {
	repo, t := string(e.Repository), e.thread()
	if t == nil {
		return e.kind == "label" && e.Action == "created" && l.has(newLabelKey(repo, string(e.Label)), echoWindow)
	}
	opening, byAuthor := writingKey(repo, 0, t.Title, t.Body), t.User == "" || t.User == e.Sender
	switch e.Action {
	case "created":
		return e.Comment != nil && l.removeOne(writingKey(repo, t.Number, "", e.Comment.Body))
	case "opened":
		return l.removeOne(opening)
	case "labeled":
		return byAuthor && l.removeOne(labelingKey(opening, string(e.Label)))
	case "review_requested":
		return byAuthor && l.has(reviewRequestKey(opening), echoWindow)
	}
	return false
}
