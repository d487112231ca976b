package registry

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/openclaw-go/openclaw/registry/internal/oci"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Digest is "sha256:" and 64 hex digits.
type Digest = digest.Digest

// Kind is the sort of place that a reference names.
type Kind int

// The kinds of reference.
const (
	// Remote is HOST/REPO.
	Remote Kind = iota
	// Layout is oci:DIR.
	Layout
	// Source is a folder of plugin source, such as ./DIR.
	Source
	// Bare is a plugin id, looked up in the configured registry.
	Bare
)

const layoutPrefix = "oci:"

// Reference names a plugin and, optionally, which release of it.
type Reference struct {
	Kind Kind
	// Name is HOST/REPO, the folder or the id.
	Name string
	// Version is a version or a range. Empty means the highest stable version.
	Version string
	// Digest, if set, picks the release, and Version only checks it.
	Digest Digest
}

// ParseReference reads HOST/REPO, oci:DIR or ID, each with an optional :VERSION, :RANGE or
// @DIGEST, or the path of a source folder. Nothing ever defaults to Docker Hub or to "latest".
func ParseReference(text string) (Reference, error) {
	ref, err := parseReference(strings.TrimSpace(text))
	if err != nil && (strings.HasPrefix(text, "npm:") || strings.HasPrefix(text, "go:")) {
		return Reference{}, fmt.Errorf("%q is a package, and not yet a plugin; make one of it with `%s`, then run `%s`",
			text, diag.Command("init", "NAME", "--mcp", text), diag.Command("install", "./NAME"))
	}
	if err != nil {
		return Reference{}, fmt.Errorf("bad reference %q: %w", withoutUserInfo(text), err)
	}
	return ref, nil
}

func withoutUserInfo(text string) string {
	if at := strings.LastIndex(text, "@"); at >= 0 && strings.Contains(text[at:], "/") && !strings.HasPrefix(text, layoutPrefix) {
		return "..." + text[at:]
	}
	return text
}

func parseReference(text string) (ref Reference, err error) {
	if isPath(text) {
		return Reference{Kind: Source, Name: text}, nil
	}
	if scheme, _, found := strings.Cut(text, "://"); found {
		return ref, fmt.Errorf("write HOST/REPO without %s://, or oci:DIR for a folder", scheme)
	}
	name, isLayout := strings.CutPrefix(text, layoutPrefix)
	// Only the last element of the path can carry a version or digest.
	last := strings.LastIndexAny(name, `/\`) + 1
	if at := strings.Index(name[last:], "@"); at >= 0 {
		name, ref.Digest = name[:last+at], Digest(name[last+at+1:])
		if _, err := parseRange(ref.Digest.String()); err == nil && ref.Digest != "" {
			return ref, fmt.Errorf("a version follows a colon: write %s:%s", strings.TrimSuffix(text, "@"+ref.Digest.String()), ref.Digest)
		}
		if err := oci.CheckDigest(ref.Digest); err != nil {
			return ref, err
		}
	}
	if colon := strings.Index(name[last:], ":"); colon >= 0 {
		name, ref.Version = name[:last+colon], strings.ReplaceAll(name[last+colon+1:], "_", "+")
		if _, err := parseRange(ref.Version); err != nil {
			return ref, err
		}
	}
	switch ref.Name = name; {
	case name == "":
		return ref, errors.New("it names nothing; write HOST/REPO, oci:DIR, ./DIR or a plugin id")
	case isLayout:
		ref.Kind = Layout
	case strings.Contains(name, "/"):
		ref.Kind = Remote
		ref.Name, err = cleanRemoteName(name)
	default:
		ref.Kind = Bare
		if schema.CheckID(name) != nil {
			err = errors.New("write HOST/REPO, oci:DIR, ./DIR or a plugin id (lower-case letters, digits and hyphens)")
		}
	}
	return ref, err
}

func isPath(text string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(text), "/")
	return first == "." || first == ".." || first == "~" || strings.HasPrefix(text, "/") || filepath.IsAbs(text)
}

// repositoryPath is the grammar of the OCI distribution specification.
var repositoryPath = sync.OnceValue(func() *regexp.Regexp {
	const element = `[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*`
	return regexp.MustCompile(`^` + element + `(/` + element + `)*$`)
})

// cleanRemoteName checks HOST/REPO, and lowers the case of the host so that rules which name it match.
func cleanRemoteName(name string) (string, error) {
	host, path, _ := strings.Cut(strings.TrimSuffix(name, "/"), "/")
	host = strings.ToLower(host)
	if !strings.ContainsAny(host, ".:") && host != "localhost" {
		return "", fmt.Errorf("%q is no registry host; write HOST/%s for a registry, or ./%[2]s for a source folder", host, name)
	}
	if err := checkHost(host); err != nil {
		return "", err
	}
	if !repositoryPath().MatchString(path) || len(path) > 255 {
		return "", errors.New("the repository after the host is lower-case letters and digits, joined by /, ., _ or -")
	}
	return host + "/" + path, nil
}

func checkHost(host string) error {
	if strings.Contains(host, "@") {
		return errors.New("credentials do not belong in an address; use 'openclaw login HOST --username NAME'")
	}
	if parsed, err := url.Parse("//" + host); err != nil || parsed.Host != host || parsed.Hostname() == "" {
		return fmt.Errorf("%q is not a host name with an optional port", host)
	}
	return nil
}

// isFolder reports whether Name is a path.
func (r Reference) isFolder() bool { return r.Kind == Layout || r.Kind == Source }

// Repository is the reference without its version and digest.
func (r Reference) Repository() string {
	if r.Kind == Layout {
		return layoutPrefix + r.Name
	}
	return r.Name
}

func (r Reference) String() string {
	text := r.Repository()
	if r.Version != "" {
		text += ":" + r.Version
	}
	if r.Digest != "" {
		text += "@" + r.Digest.String()
	}
	return text
}
