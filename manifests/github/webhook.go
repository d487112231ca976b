package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/sdk"
)

const (
	// maxPayload is GitHub's own cap.
	maxPayload = 25 << 20
	// Anybody can post, and a signature can be checked only at the end. maxHeld bounds
	// what all requests together hold, so that they cannot have the plugin killed for its memory.
	maxHeld = 32 << 20
)

var errBusy = errors.New("too many payloads are arriving at once")

// webhook hands GitHub's events to the agent. What it answers shows in the webhook's Recent Deliveries.
type webhook struct {
	api    *sdk.API
	secret string
	// journal has the events that wait for the agent, and ledger the ids of those that are done with.
	journal *sdk.Journal
	ledger  *ledger
	held    atomic.Int64
}

func newWebhook(api *sdk.API, secret string) *webhook {
	h := &webhook{api: api, secret: secret, ledger: &ledger{folder: filepath.Join(api.StateDir, "ledger")}}
	h.journal = api.NewJournal(sdk.JournalOptions{Name: "events", Answered: h.answered})
	return h
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, text := h.receive(w, r)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprintln(w, text)
}

func (h *webhook) receive(w http.ResponseWriter, r *http.Request) (status int, text string) {
	if h.secret == "" {
		return http.StatusForbidden, "the webhook is off until the plugin's webhookSecret is set"
	}
	digits, prefixed := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
	signature, err := hex.DecodeString(digits)
	if !prefixed || err != nil || len(signature) != sha256.Size {
		return http.StatusUnauthorized, "X-Hub-Signature-256 is missing or malformed; give the webhook its secret on GitHub"
	}
	body := &meteredReader{source: http.MaxBytesReader(w, r.Body, maxPayload), total: &h.held}
	defer body.release()
	payload, err := io.ReadAll(body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("the payload is over the limit of %d MiB", maxPayload>>20)
	} else if errors.Is(err, errBusy) {
		return http.StatusServiceUnavailable, err.Error()
	} else if err != nil {
		return http.StatusBadRequest, "the payload was cut short"
	}
	mac := hmac.New(sha256.New, []byte(h.secret))
	mac.Write(payload)
	if !hmac.Equal(signature, mac.Sum(nil)) {
		return http.StatusUnauthorized, "the signature is wrong; the secret on GitHub must be the plugin's webhookSecret"
	}

	e, err := parseEvent(r.Header, payload)
	switch {
	case err != nil:
		return http.StatusBadRequest, err.Error()
	case e.kind == "ping":
		return http.StatusOK, "pong"
	case e.Sender == "":
		return http.StatusOK, "ignored: the event has no sender to look up in allowFrom"
	}
	return h.deliver(r.Context(), e)
}

// deliver answers 202 only once the event is on disk. GitHub waits ten seconds, and an agent may take minutes.
func (h *webhook) deliver(ctx context.Context, e event) (status int, text string) {
	const repeated = "ignored: this was delivered before"
	unlock, err := h.lock(ctx)
	if err != nil {
		return h.notTaken(e, err)
	}
	defer unlock()
	if h.ledger.has(deliveryKey(e.guid), retention) {
		return http.StatusOK, repeated
	}
	if h.ledger.takeEcho(e) {
		h.remember(e.guid)
		return http.StatusOK, "ignored: this plugin wrote it"
	}
	switch fresh, err := h.journal.Accept(ctx, e.message()); {
	case errors.Is(err, sdk.ErrNotAllowed):
		return http.StatusOK, "ignored: the sender is not in channels.github.allowFrom"
	case err != nil:
		return h.notTaken(e, err)
	case !fresh:
		return http.StatusOK, repeated
	}
	return http.StatusAccepted, "accepted"
}

func (h *webhook) notTaken(e event, cause error) (status int, text string) {
	h.api.Logger.Warn("an event was not taken; redeliver it from GitHub", "delivery", e.guid, "error", cause)
	return http.StatusServiceUnavailable, "the host cannot take the event now; redeliver it later"
}

// lock keeps an event from moving out of the journal and into the ledger while deliver looks at the two.
func (h *webhook) lock(ctx context.Context) (unlock func(), err error) {
	return sdk.LockFile(ctx, h.ledger.folder+".lock")
}

// answered leaves an event that the agent failed on open to redelivery.
func (h *webhook) answered(message sdk.InboundMessage, failure error) {
	if failure != nil {
		return
	}
	if unlock, err := h.lock(context.Background()); err == nil {
		defer unlock()
	}
	h.remember(message.MessageID)
}

func (h *webhook) remember(guid string) {
	if err := h.ledger.put(deliveryKey(guid)); err != nil {
		h.api.Logger.Error("cannot record a delivery, so a redelivery would reach the agent", "delivery", guid, "error", err)
	}
}

// meteredReader counts what it has read in a total that it shares, and fails once that is over maxHeld.
type meteredReader struct {
	source io.Reader
	total  *atomic.Int64
	own    int64
}

func (m *meteredReader) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.own += int64(n)
	if m.total.Add(int64(n)) > maxHeld {
		return n, errBusy
	}
	return n, err
}

func (m *meteredReader) release() { m.total.Add(-m.own) }
