package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	neturl "net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/opencontainers/go-digest"
	spec "github.com/opencontainers/image-spec/specs-go/v1"
)

const (
	maxListBytes = 32 << 20
	maxListPages = 2000
	// Docker's types are accepted so that an image can be named as one, rather than as missing.
	acceptedManifests = spec.MediaTypeImageIndex + "," + spec.MediaTypeImageManifest +
		",application/vnd.docker.distribution.manifest.list.v2+json,application/vnd.docker.distribution.manifest.v2+json"
)

// remote is a repository in a registry.
type remote struct {
	host       *host
	name       name.Repository
	scope      string
	authorized lazy[http.RoundTripper]
}

// Repository opens HOST/PATH without a request. Ask for push rights before reading a repository
// that may not exist yet: some registries deny that to anybody else.
func (n *Network) Repository(fullName string, push bool) (Repository, error) {
	address, path, _ := strings.Cut(fullName, "/")
	h, err := n.host(address)
	if err != nil {
		return nil, err
	}
	r := &remote{host: h, name: h.name.Repo(path)}
	r.scope = r.name.Scope(transport.PullScope)
	if push {
		r.scope = r.name.Scope(transport.PushScope)
	}
	return r, nil
}

func (r *remote) transport(ctx context.Context) (http.RoundTripper, error) {
	return r.authorized.get(ctx, func(ctx context.Context) (http.RoundTripper, error) {
		g, err := r.host.greeting.get(ctx, r.host.greet)
		if err != nil {
			return nil, r.host.explain(err)
		}
		authorized, err := r.host.authorize(ctx, g, r.scope)
		return authorized, r.host.explain(err)
	})
}

// url is the address of a resource of the repository. The transport corrects its scheme.
func (r *remote) url(resource string) string {
	return "https://" + r.name.RegistryStr() + "/v2/" + r.name.RepositoryStr() + "/" + resource
}

// send makes one request, whose answer is an error unless its status is a success.
func send(
	ctx context.Context, via http.RoundTripper, method, url string, header http.Header, body []byte,
) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if body != nil {
		req, err = http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	}
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, header)
	resp, err := (&http.Client{Transport: via, CheckRedirect: checkRedirect}).Do(req)
	if err != nil {
		return nil, err
	}
	err = transport.CheckError(resp, http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusPartialContent)
	if err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

func (r *remote) get(ctx context.Context, url string, header http.Header) (*http.Response, error) {
	authorized, err := r.transport(ctx)
	if err != nil {
		return nil, err
	}
	resp, err := send(ctx, authorized, http.MethodGet, url, header, nil)
	if statusOf(err) == http.StatusNotFound {
		return nil, r.notFound()
	}
	return resp, r.host.explain(err)
}

func (r *remote) notFound() error {
	return &hostError{r.name.RegistryStr(), "not found in " + r.name.RepositoryStr(), http.StatusNotFound, ErrNotFound}
}

// page is one answer, and the address of the next if it is part of a list.
type page struct {
	body []byte
	next string
}

// read gets a document that can change, and so is read anew if the connection breaks.
func (r *remote) read(ctx context.Context, url string, limit int64) (page, error) {
	for failures := 0; ; {
		resp, err := r.get(ctx, url, http.Header{"Accept": {acceptedManifests + ",application/json"}})
		if err != nil {
			return page{}, err
		}
		body, err := readAtMost(resp.Body, limit, "its answer")
		_ = resp.Body.Close()
		if failures += weight(err); err == nil || errors.Is(err, errTooLarge) || failures >= maxTries {
			return page{body, nextPage(resp)}, r.host.explain(err)
		}
		if err := sleep(ctx, backoff(failures)); err != nil {
			return page{}, err
		}
	}
}

// nextPage follows a Link header, but never to another host: a registry behind a proxy often misnames itself.
func nextPage(resp *http.Response) string {
	for link := range strings.SplitSeq(strings.Join(resp.Header.Values("Link"), ","), "<") {
		target, parameters, _ := strings.Cut(link, ">")
		if next, err := resp.Request.URL.Parse(target); err == nil && strings.Contains(parameters, "next") {
			next.Scheme, next.Host = resp.Request.URL.Scheme, resp.Request.URL.Host
			return next.String()
		}
	}
	return ""
}

var errNotAList = errors.New("its answer is not the JSON that a registry sends; check the address")

// readPages decodes each page of a list. unlinked, if set, gives the URL that follows a page with no Link.
func readPages[T any](ctx context.Context, r *remote, url string, unlinked func(T) string) ([]T, error) {
	var pages []T
	for size, seen := 0, map[string]bool{}; url != ""; {
		if seen[url] || len(pages) >= maxListPages || size > maxListBytes {
			return nil, r.host.explain(fmt.Errorf("a list does not end within the limit of %d pages and %d MiB", maxListPages, maxListBytes>>20))
		}
		seen[url] = true
		got, err := r.read(ctx, url, maxListBytes)
		if len(pages) > 0 && errors.Is(err, ErrNotFound) {
			return nil, r.host.explain(errors.New("a page of a list is missing; try again"))
		} else if err != nil {
			return nil, err
		}
		var decoded T
		if json.Unmarshal(got.body, &decoded) != nil {
			return nil, r.host.explain(errNotAList)
		}
		pages, size, url = append(pages, decoded), size+len(got.body), got.next
		if url == "" && unlinked != nil {
			url = unlinked(decoded)
		}
	}
	return pages, nil
}

func (r *remote) Tags(ctx context.Context) (tags []string, err error) {
	const pageSize = 1000
	first, asked := r.url(fmt.Sprint("tags/list?n=", pageSize)), map[string]bool{}
	// A Link is optional, so a full page may not be the last. Past the end, some registries start over.
	pages, err := readPages(ctx, r, first, func(page struct{ Tags []string }) string {
		if len(page.Tags) != pageSize || asked[page.Tags[pageSize-1]] {
			return ""
		}
		last := page.Tags[pageSize-1]
		asked[last] = true
		return first + "&last=" + neturl.QueryEscape(last)
	})
	for _, p := range pages {
		tags = append(tags, p.Tags...)
	}
	slices.Sort(tags)
	return slices.Compact(tags), err
}

func (r *remote) Manifest(ctx context.Context, tagOrDigest string) ([]byte, error) {
	got, err := r.read(ctx, r.url("manifests/"+tagOrDigest), MaxManifestBytes)
	// Artifactory answers 403 for a tag that is missing. The list tells that from a real refusal.
	if statusOf(err) == http.StatusForbidden && !strings.Contains(tagOrDigest, ":") {
		tags, listErr := r.Tags(ctx)
		if errors.Is(listErr, ErrNotFound) || listErr == nil && !slices.Contains(tags, tagOrDigest) {
			return nil, r.notFound()
		}
	}
	return got.body, err
}

func (r *remote) Blob(ctx context.Context, d digest.Digest) (io.ReadCloser, error) {
	if err := CheckDigest(d); err != nil {
		return nil, err
	}
	url := r.url("blobs/" + d.String())
	resp, err := r.get(ctx, url, nil) //nolint:bodyclose // the download closes it
	if err != nil {
		return nil, err
	}
	return &download{ctx: ctx, from: r, url: url, body: resp.Body}, nil
}
