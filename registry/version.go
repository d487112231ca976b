package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
)

// parseVersion reads a full version, as it is written or as it is tagged.
func parseVersion(text string) (*semver.Version, bool) {
	version, err := semver.StrictNewVersion(strings.ReplaceAll(strings.TrimPrefix(text, "v"), "_", "+"))
	return version, err == nil
}

func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }

// parseExact reads a request for one full version, which may start with =.
func parseExact(wanted string) (*semver.Version, bool) {
	return parseVersion(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(wanted), "=")))
}

// IsExact reports whether version is one full version. "1.2" is a range, the same as 1.2.x.
func IsExact(version string) bool {
	_, ok := parseExact(version)
	return ok
}

// CompareVersions orders two versions as semver does, and builds of one version by their metadata,
// so that +10 follows +9. Text that is no version comes first.
func CompareVersions(a, b string) int {
	first, _ := parseVersion(a)
	second, _ := parseVersion(b)
	return compareVersions(cmp.Or(first, &semver.Version{}), cmp.Or(second, &semver.Version{}))
}

var digits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9]+`) })

func compareVersions(a, b *semver.Version) int {
	if order := a.Compare(b); order != 0 {
		return order
	}
	// With its length before it, a number sorts as text.
	sortable := func(number string) string {
		number = strings.TrimLeft(number, "0")
		return fmt.Sprintf("%03d%s", len(number), number)
	}
	return cmp.Compare(digits().ReplaceAllStringFunc(a.Metadata(), sortable), digits().ReplaceAllStringFunc(b.Metadata(), sortable))
}

// parseRange gives the test for an exact version or a range. Both "" and "latest" are any stable version.
func parseRange(wanted string) (func(*semver.Version) bool, error) {
	if exact, ok := parseExact(wanted); ok {
		// Semver ignores build metadata, but a request for one build must not get another.
		// Case makes no difference, because Gitea lists each tag in lower case.
		return func(v *semver.Version) bool {
			text, _, _ := strings.Cut(v.String(), "+")
			return strings.EqualFold(text, exact.String()) || strings.EqualFold(v.String(), exact.String())
		}, nil
	}
	if wanted == "" || wanted == "latest" {
		return func(v *semver.Version) bool { return v.Prerelease() == "" }, nil
	}
	constraints, err := semver.NewConstraint(wanted)
	if err != nil {
		return nil, fmt.Errorf("%q is neither a version such as 1.2.3 nor a range such as ^1.2", wanted)
	}
	if first, rest, several := strings.Cut(wanted, "||"); several && strings.Contains(wanted, "+") {
		// Each alternative may name one build.
		either, firstErr := parseRange(first)
		or, err := parseRange(rest)
		return func(v *semver.Version) bool { return either(v) || or(v) }, cmp.Or(firstErr, err)
	}
	return constraints.Check, nil
}

// Satisfies reports whether version is what wanted asks for: an exact version, a range,
// or, if empty, any stable version. A range admits prereleases only if it names one.
func Satisfies(version, wanted string) (bool, error) {
	matches, err := parseRange(wanted)
	if err != nil {
		return false, err
	}
	parsed, ok := parseVersion(version)
	if !ok {
		return false, fmt.Errorf("%q is not a version", version)
	}
	return matches(parsed), nil
}

// Matching picks the versions that satisfy wanted, in their order.
func Matching(versions []string, wanted string) ([]string, error) {
	matches, err := parseRange(wanted)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(versions), func(version string) bool {
		parsed, ok := parseVersion(version)
		return !ok || !matches(parsed)
	}), nil
}

type taggedVersion struct {
	*semver.Version
	tag string
}

// sortVersions picks the tags that are versions, newest first. Of 1.0.0 and v1.0.0 it keeps the first.
func sortVersions(tags []string) []taggedVersion {
	versions := make([]taggedVersion, 0, len(tags))
	for _, tag := range tags {
		if version, ok := parseVersion(tag); ok {
			versions = append(versions, taggedVersion{version, tag})
		}
	}
	slices.SortFunc(versions, func(a, b taggedVersion) int {
		return cmp.Or(compareVersions(b.Version, a.Version), cmp.Compare(a.tag, b.tag))
	})
	return slices.CompactFunc(versions, func(a, b taggedVersion) bool { return a.Original() == b.Original() })
}

func (r *Repository) taggedVersions(ctx context.Context) ([]taggedVersion, error) {
	tags, err := r.backend.Tags(ctx)
	if errors.Is(err, ErrNotFound) {
		if r.embedded {
			return nil, notFoundf("plugin %s not found in the embedded registry; give its full name (HOST/REPO), set 'registry' in the config, or write ./%[1]s for a source folder", r)
		}
		return nil, notFoundf("%s not found: there is no such repository; check the name", r)
	} else if err != nil {
		return nil, fmt.Errorf("listing the versions of %s: %w", r, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, seen := range r.seenTags {
		if !slices.ContainsFunc(tags, func(tag string) bool { return strings.EqualFold(tag, seen) }) {
			tags = append(tags, seen)
		}
	}
	if !slices.Equal(tags, r.listedTags) {
		r.listedTags, r.sorted = tags, sortVersions(tags)
	}
	return r.sorted, nil
}

func (r *Repository) sawTag(tag string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seenTags = append(r.seenTags, tag)
}

// Versions lists what is published, newest first. Tags that are not versions are left out.
func (r *Repository) Versions(ctx context.Context) ([]string, error) {
	tagged, err := r.taggedVersions(ctx)
	return versionNames(tagged), err
}

func versionNames(tagged []taggedVersion) []string {
	names := make([]string, len(tagged))
	for i, version := range tagged {
		names[i] = version.Original()
	}
	return names
}

// choose finds the highest version that wanted admits.
func (r *Repository) choose(ctx context.Context, wanted string) (taggedVersion, error) {
	matches, err := parseRange(wanted)
	if err != nil {
		return taggedVersion{}, err
	}
	versions, err := r.taggedVersions(ctx)
	if err != nil {
		return taggedVersion{}, err
	}
	for _, version := range versions {
		if matches(version.Version) {
			return version, nil
		}
	}
	if len(versions) == 0 {
		return taggedVersion{}, notFoundf("%s not found: none of its tags is a version", r)
	}
	newest := strings.Join(versionNames(versions[:min(len(versions), 5)]), ", ")
	if wanted == "" {
		return taggedVersion{}, notFoundf("%s has no stable version; name one of its prereleases: %s", r, newest)
	}
	return taggedVersion{}, notFoundf("%s: version %s not found; the newest are %s", r, wanted, newest)
}
