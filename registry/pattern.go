package registry

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
)

// IsPattern reports whether some repository could match a pattern, which is HOST, HOST/PATH, oci:DIR or a
// plugin id, with * for any run of characters. A rule with any other text would silently apply to nothing.
func IsPattern(pattern string) bool {
	pattern = strings.TrimSpace(pattern)
	if dir, ok := layoutFolder(pattern); ok {
		ref, err := ParseReference(pattern)
		return dir == "*" || err == nil && ref.Version == "" && ref.Digest == ""
	}
	host, path, _ := strings.Cut(plainName(pattern), "/")
	// A digit can stand for * anywhere, in a port too.
	example := strings.NewReplacer("*", "1")
	if path == "" && !strings.Contains(pattern, "/") && schema.CheckID(strings.ReplaceAll(host, "*", "a")) == nil {
		return true
	}
	isHost := host == "localhost" || strings.ContainsAny(strings.Trim(host, "."), ".:*")
	return isHost && checkHost(example.Replace(host)) == nil && !strings.ContainsAny(host, "{},") &&
		(path == "" || repositoryPath().MatchString(example.Replace(path)))
}

// IsPrefix reports whether text is HOST, HOST/PATH, oci:DIR or a plugin id, with no scheme or *.
func IsPrefix(text string) bool {
	return IsPattern(text) && !strings.Contains(text, "*") && !strings.Contains(text, "://")
}

// Covers reports whether the repository of ref matches a pattern, or lies under a name that does.
// It accepts every way to write the same place, since a rule that misses protects nothing.
// No pattern covers a source folder, which is not a repository.
func (r Resolver) Covers(pattern string, ref Reference) bool {
	if ref.Kind == Source {
		return false
	}
	names := aliases(r.Name(ref))
	return slices.ContainsFunc(r.patternAliases(strings.TrimSpace(pattern)), func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return schema.MatchName(pattern, name) || schema.MatchName(pattern+"/*", name)
		})
	})
}

func (r Resolver) patternAliases(pattern string) []string {
	switch dir, isLayout := layoutFolder(pattern); {
	case isLayout && !strings.HasPrefix(dir, "*"):
		pattern = r.Prefix(pattern)
	case r.Registry != "" && !strings.ContainsAny(pattern, "/.:"):
		// An id lies under the registry, as it does in a reference.
		return append(aliases(strings.TrimSuffix(r.Prefix(r.Registry), "/")+"/"+pattern), plainName(pattern))
	}
	return aliases(pattern)
}

// aliases lists the names of one place, each as [plainName] gives it.
func aliases(name string) []string {
	names := []string{plainName(name)}
	if dir, ok := layoutFolder(name); ok {
		return append(names, plainName(layoutPrefix+withoutLinks(dir)))
	}
	if path, ok := strings.CutPrefix(names[0], "docker.io/"); ok && !strings.Contains(path, "/") {
		return append(names, "docker.io/library/"+path)
	}
	return names
}

// withoutLinks follows the symbolic links in as much of a path as exists.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(withoutLinks(parent), filepath.Base(path))
	}
	return path
}

// plainName drops what makes no difference to a name: a scheme, case, the port of HTTPS, and Docker Hub's other hosts.
func plainName(name string) string {
	if _, rest, hasScheme := strings.Cut(name, "://"); hasScheme {
		name = rest
	}
	host, path, _ := strings.Cut(strings.ToLower(filepath.ToSlash(name)), "/")
	host = strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ".")
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		host = "docker.io"
	}
	return strings.TrimSuffix(host+"/"+path, "/")
}
