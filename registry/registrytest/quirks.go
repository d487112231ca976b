package registrytest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"time"
)

// Each quirk makes a [Proxy] behave as the users or the docs of a hosted registry say that it does.

func refuse(w http.ResponseWriter, status int, code, message, detail string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"errors":[{"code":%q,"message":%q,"detail":%q}]}`, code, message, detail)
}

// ask gets the registry's answer to a request without passing it on.
func ask(next http.Handler, r *http.Request) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	return answer
}

func read(next http.Handler, r *http.Request, path string) *httptest.ResponseRecorder {
	get := httptest.NewRequestWithContext(r.Context(), http.MethodGet, "http://"+r.Host+path, nil)
	get.Header.Set("Accept", "application/vnd.oci.image.index.v1+json,application/vnd.oci.image.manifest.v1+json")
	return ask(next, get)
}

func replay(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}

// onManifestPut passes on each manifest that is written, unless refused has answered for it.
func onManifestPut(refused func(w http.ResponseWriter, r *http.Request, next http.Handler, body []byte) bool) Fault {
	return On(-1, "/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); r.Method != http.MethodPut || !refused(w, r, next, body) {
			next.ServeHTTP(w, r)
		}
	})
}

// KnownTypesOnly refuses openclaw's own media types, as GitLab.com does.
func KnownTypesOnly() Fault {
	return onManifestPut(func(w http.ResponseWriter, _ *http.Request, _ http.Handler, body []byte) bool {
		var m struct {
			ArtifactType string
			Config       struct{ MediaType string }
			Layers       []struct{ MediaType string }
		}
		_ = json.Unmarshal(body, &m)
		unknown := strings.Contains(fmt.Sprint(m), "openclaw")
		if unknown {
			refuse(w, http.StatusBadRequest, "MANIFEST_INVALID", "manifest invalid", "unknown media type: "+m.ArtifactType)
		}
		return unknown
	})
}

// RejectManifests refuses the manifests that bad picks, as a limit on size or on data fields does.
func RejectManifests(bad func(manifest []byte) bool) Fault {
	return onManifestPut(func(w http.ResponseWriter, _ *http.Request, _ http.Handler, body []byte) bool {
		if bad(body) {
			refuse(w, http.StatusBadRequest, "MANIFEST_INVALID", "manifest invalid", "it breaks a limit")
		}
		return bad(body)
	})
}

// ImmutableTags refuses any write to a tag that exists. ECR answers 400, Quay 409 and Harbor 412.
func ImmutableTags(status int) Fault {
	code := map[int]string{400: "TAG_INVALID", 409: "TAG_IMMUTABLE", 412: "PRECONDITION"}[status]
	return onManifestPut(func(w http.ResponseWriter, r *http.Request, next http.Handler, _ []byte) bool {
		exists := !strings.Contains(path.Base(r.URL.Path), ":") && read(next, r, r.URL.Path).Code == http.StatusOK
		if exists {
			refuse(w, status, code, "the tag exists", "")
		}
		return exists
	})
}

// Cached repeats for ever the first answer for each path that contains part, as Quay does for a while with lists.
// A list that is missing counts as empty.
func Cached(part string) Fault {
	var answers sync.Map
	return On(-1, part, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		first, _ := answers.LoadOrStore(r.URL.Path, ask(next, r))
		if answer := first.(*httptest.ResponseRecorder); answer.Code != http.StatusNotFound {
			replay(w, answer)
		} else {
			_, _ = io.WriteString(w, "{}")
		}
	})
}

// Page answers with a web page where a path contains part.
func Page(status int, part string) Fault {
	return On(-1, part, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "<html></html>")
	})
}

// ReferrersRedirect sends each request for referrers to a web page that limits its rate, as GHCR does.
func ReferrersRedirect() Fault {
	redirect := On(-1, "/referrers/", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, "/-/packages", http.StatusSeeOther)
	})
	return func(next http.Handler) http.Handler { return redirect(Page(http.StatusTooManyRequests, "/-/")(next)) }
}

// LowerCaseTags stores and finds each tag in lower case, as Gitea does.
func LowerCaseTags() Fault {
	return On(-1, "/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.Path = strings.ToLower(r.URL.Path)
		next.ServeHTTP(w, r)
	})
}

// Refuse answers with a registry's error where "METHOD /path" contains part.
func Refuse(status int, code, part string) Fault {
	return On(-1, part, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { refuse(w, status, code, "refused", "") })
}

// MissingIsForbidden answers 403 for a manifest that is missing, as Artifactory can.
func MissingIsForbidden() Fault {
	return On(-1, "/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if answer := ask(next, r); answer.Code != http.StatusNotFound || strings.Contains(r.URL.Path, ":") {
			replay(w, answer)
		} else {
			refuse(w, http.StatusForbidden, "UNAUTHORIZED", "forbidden", "")
		}
	})
}

// RangeFails answers 500 to a request for part of a blob, as Nexus can.
func RangeFails() Fault {
	return On(-1, "/blobs/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Range") == "" {
			next.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
}

// RateLimit allows one read of a manifest in each interval, and names no pause, as ECR Public does.
func RateLimit(interval time.Duration) Fault {
	var mu sync.Mutex
	var last time.Time
	return On(-1, "GET /v2/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		mu.Lock()
		counts := strings.Contains(r.URL.Path, "/manifests/")
		tooSoon := counts && time.Since(last) < interval
		if counts && !tooSoon {
			last = time.Now()
		}
		mu.Unlock()
		if tooSoon {
			refuse(w, http.StatusTooManyRequests, "TOOMANYREQUESTS", "Rate exceeded", "")
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// ExpiringTokens demands tokens that name the repository, and last for so many requests. Its challenges name no scope.
func ExpiringTokens(requests int) Fault {
	var mu sync.Mutex
	scopes, used := map[string]string{}, map[string]int{}
	return On(-1, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		mu.Lock()
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if r.URL.Path == "/token" {
			token = rand.Text()
			scopes[token] = r.FormValue("scope")
		}
		used[token]++
		repository, actions, _ := strings.Cut(strings.TrimPrefix(scopes[token], "repository:"), ":")
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		valid := used[token] <= requests+1 && strings.HasPrefix(r.URL.Path, "/v2/"+repository+"/") &&
			(reads || strings.Contains(actions, "push"))
		mu.Unlock()
		switch {
		case r.URL.Path == "/token":
			_, _ = fmt.Fprintf(w, `{"token":%q}`, token)
		case valid:
			next.ServeHTTP(w, r)
		default:
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="test"`, r.Host))
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}
