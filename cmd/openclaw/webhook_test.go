//go:build unix

package main

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const webhookSecret = "the-webhook-secret"

// postEvent sends a signed GitHub event, and reports whether it was answered 202.
func postEvent(gateway string, id int64) bool {
	body := fmt.Sprintf(`{"action":"created","repository":{"full_name":"acme/app"},"sender":{"login":"ada"},
		"issue":{"number":%d},"comment":{"body":"event-%d"}}`, id%5, id)
	mac := hmac.New(sha256.New, []byte(webhookSecret))
	mac.Write([]byte(body))
	request, _ := http.NewRequest(http.MethodPost, gateway+"/plugins/github/webhook", strings.NewReader(body))
	request.Header = http.Header{
		"X-Github-Event": {"issue_comment"}, "X-Github-Delivery": {fmt.Sprint(id)},
		"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))},
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusAccepted
}

// .ci/checks/webhook-kills runs this with 100 kills.
func TestEveryAcceptedWebhookReachesTheAgentThoughTheHostIsKilled(t *testing.T) {
	t.Parallel()
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("OPENCLAW_TEST_KILLS"), "3"))
	noError(t, err)
	var (
		mu                sync.Mutex
		accepted, reached = map[string]bool{}, map[string]int{}
		lastID            atomic.Int64
	)
	count := func() (all, waiting int) {
		mu.Lock()
		defer mu.Unlock()
		for event := range accepted {
			if reached[event] == 0 {
				waiting++
			}
		}
		return len(accepted), waiting
	}
	eventName := regexp.MustCompile(`event-\d+`)
	// The model is slower than the events, so each kill meets a backlog.
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case <-r.Context().Done():
			return
		case <-time.After(30 * time.Millisecond):
		}
		mu.Lock()
		reached[string(eventName.Find(body))]++
		mu.Unlock()
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Noted."}}]}`)
	}))
	defer model.Close()

	r := chatRig{T: t, home: t.TempDir(), log: filepath.Join(t.TempDir(), "log")}
	r.openclaw("install", "--yes", filepath.Join(checkout, "manifests", "github"))
	r.openclaw("config", "set", "plugins.entries.github.config.baseUrl", model.URL)
	r.openclaw("config", "set", "plugins.entries.github.config.webhookSecret", webhookSecret)
	r.openclaw("config", "set", "agents.main.model", fmt.Sprintf(`{"url": "%s/v1", "name": "local"}`, model.URL))
	r.openclaw("config", "set", "channels.github.allowFrom", `["ada"]`)

	random, listening, withBacklog := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`listening.*?(http://[\d.:]+)`), 0
	// The last round ends in an orderly stop, which must keep its backlog too.
	for round := range kills + 1 {
		end := r.serve()
		var addresses [][]string
		r.until("the gateway listens", func() bool {
			addresses = listening.FindAllStringSubmatch(r.logged(), -1)
			return len(addresses) > round
		})
		before, _ := count()
		var senders sync.WaitGroup
		var ended atomic.Bool
		for range 3 {
			senders.Go(func() {
				for !ended.Load() {
					if id := lastID.Add(1); postEvent(addresses[round][1], id) {
						mu.Lock()
						accepted[fmt.Sprint("event-", id)] = true
						mu.Unlock()
					}
					time.Sleep(10 * time.Millisecond)
				}
			})
		}
		wanted := before + 1 + random.IntN(10)
		r.until("events are accepted", func() bool { all, _ := count(); return all >= wanted })
		if round < kills {
			end(syscall.SIGKILL)
		} else {
			end(syscall.SIGTERM)
		}
		ended.Store(true)
		senders.Wait()
		if _, waiting := count(); waiting > 0 {
			withBacklog++
		}
	}
	r.serve()
	r.until("every accepted event has reached the agent", func() bool { _, waiting := count(); return waiting == 0 })
	if withBacklog == 0 {
		t.Error("no kill met a backlog, so this shows nothing")
	}
	t.Logf("%d kills, %d stops with a backlog, %d events accepted, none lost", kills, withBacklog, len(accepted))
}
