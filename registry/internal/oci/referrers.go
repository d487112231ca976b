package oci

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/opencontainers/go-digest"
	spec "github.com/opencontainers/image-spec/specs-go/v1"
)

// A registry lists the manifests that refer to another through the referrers API, or in an index under a
// fallback tag. We always write the tag and always read both: the API may be missing, late or cached,
// and a pull-through cache may not pass it on.

func fallbackTag(d digest.Digest) string { return "sha256-" + d.Encoded() }

func (r *remote) Referrers(ctx context.Context, d digest.Digest) ([]spec.Descriptor, error) {
	var listed []spec.Descriptor
	var apiErr error
	var asking sync.WaitGroup
	asking.Go(func() { listed, apiErr = r.referrersByAPI(ctx, d) })
	tagged, index, tagErr := r.referrersByTag(ctx, d)
	asking.Wait()
	switch {
	case errors.Is(apiErr, ErrDenied) && index != "":
		// Without the tag, a refusal stays an error: it does not show that there are no referrers.
	case apiErr != nil:
		return nil, apiErr
	case tagErr != nil && len(listed) == 0:
		return nil, tagErr
	}
	for _, entry := range tagged {
		if !lists(listed, entry.Digest) {
			listed = append(listed, entry)
		}
	}
	return listed, nil
}

func lists(entries []spec.Descriptor, d digest.Digest) bool {
	return slices.ContainsFunc(entries, func(entry spec.Descriptor) bool { return entry.Digest == d })
}

func (r *remote) referrersByAPI(ctx context.Context, d digest.Digest) (referrers []spec.Descriptor, err error) {
	pages, err := readPages[spec.Index](ctx, r, r.url("referrers/"+d.String()), nil)
	if err != nil && !lacksReferrersAPI(err) {
		return nil, err
	}
	for _, p := range pages {
		referrers = append(referrers, p.Manifests...)
	}
	return referrers, nil
}

func lacksReferrersAPI(err error) bool {
	switch statusOf(err) {
	case http.StatusNotFound, http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusNotImplemented:
		return true
	}
	return errors.Is(err, errNotAList)
}

// referrersByTag also gives the digest of the index, which is empty if there is no such tag.
func (r *remote) referrersByTag(ctx context.Context, d digest.Digest) ([]spec.Descriptor, digest.Digest, error) {
	body, err := r.Manifest(ctx, fallbackTag(d))
	if errors.Is(err, ErrNotFound) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	var index spec.Index
	if json.Unmarshal(body, &index) != nil {
		return nil, "", r.host.explain(errNotAList)
	}
	return index.Manifests, digest.FromBytes(body), nil
}

func (r *remote) deleteManifest(ctx context.Context, d digest.Digest) error {
	_, err := r.change(ctx, http.MethodDelete, Document{Descriptor: spec.Descriptor{Digest: d}})
	return err
}

// change sends a request that writes, and returns the headers of its answer.
func (r *remote) change(ctx context.Context, method string, m Document) (http.Header, error) {
	authorized, err := r.transport(ctx)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {m.MediaType}}
	resp, err := send(ctx, authorized, method, r.url("manifests/"+m.Digest.String()), header, m.Body)
	if err != nil {
		return nil, r.host.explain(err)
	}
	return resp.Header, resp.Body.Close()
}

// putReferrer does not go through the library, which fails on most odd answers of the referrers API.
func (r *remote) putReferrer(ctx context.Context, d digest.Digest, m Document) error {
	answer, err := r.change(ctx, http.MethodPut, m)
	if err != nil {
		return err
	}
	err = r.setListed(ctx, d, m.Descriptor, true)
	if status := statusOf(err); status < 400 || passingStatus(status) {
		return err
	}
	// The tag is refused, as an immutable one is. A registry that lists the manifest by itself can do without.
	if answer.Get("OCI-Subject") != "" {
		return nil
	}
	if listed, _ := r.referrersByAPI(ctx, d); lists(listed, m.Digest) {
		return nil
	}
	return err
}

// setListed puts an entry into the index under the fallback tag, or takes it out. Each writer replaces the
// whole index, so two at once can lose one's change: give another writer the time to finish, then read back.
func (r *remote) setListed(ctx context.Context, d digest.Digest, entry spec.Descriptor, wanted bool) error {
	var superseded []digest.Digest
	for try := 1; ; try++ {
		entries, current, err := r.referrersByTag(ctx, d)
		if err != nil {
			return err
		}
		if lists(entries, entry.Digest) == wanted {
			// zot keeps a replaced index, and then refuses to delete what that lists. Not every writer may delete.
			for _, old := range slices.Compact(superseded) {
				_ = r.deleteManifest(ctx, old)
			}
			return nil
		}
		if try > maxTries {
			return r.host.explain(fmt.Errorf("it does not keep what is written to the tag %s; try again", fallbackTag(d)))
		}
		if len(entries) > 0 { // an empty index may be under other tags too
			superseded = append(superseded, current)
		}
		entries = slices.DeleteFunc(entries, func(old spec.Descriptor) bool { return old.Digest == entry.Digest })
		if wanted {
			entries = append(entries, entry)
		}
		slices.SortFunc(entries, func(a, b spec.Descriptor) int { return cmp.Compare(a.Digest, b.Digest) })
		err = r.PutManifest(ctx, Encode(spec.MediaTypeImageIndex, NewIndex(entries...)), fallbackTag(d))
		if err != nil {
			return err
		}
		if err := sleep(ctx, backoff(try)/2); err != nil {
			return err
		}
	}
}

func (r *remote) DeleteReferrer(ctx context.Context, d, referrer digest.Digest) error {
	// The tag goes first, since some registries keep a manifest that an index lists.
	unlistErr := r.setListed(ctx, d, spec.Descriptor{Digest: referrer}, false)
	err := r.deleteManifest(ctx, referrer)
	if _, readErr := r.Manifest(ctx, referrer.String()); errors.Is(readErr, ErrNotFound) {
		return nil
	} else if err == nil {
		return cmp.Or(readErr, r.host.explain(errors.New("it still serves what it was asked to delete; try again")))
	}
	if unlistErr == nil {
		return fmt.Errorf("it is taken off the list in the tag %s, but is still there: %w", fallbackTag(d), err)
	}
	return err
}
