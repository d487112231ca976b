package registry

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Resolver says where references lead, before any mirror. It reads no registry.
// The zero value reads them as on a command line, with bare ids in the embedded registry.
type Resolver struct {
	// Dir is where a relative folder starts. Empty is the working directory.
	Dir string
	// Registry is the prefix under which bare ids lie. Empty is the embedded registry.
	Registry string
}

// Resolve gives a reference that means the same from any folder and under any config: a folder becomes
// absolute, with ~ expanded, and a bare id gets the registry's prefix. An id in the embedded registry stays bare.
func (r Resolver) Resolve(ref Reference) (Reference, error) {
	if ref.Kind == Bare && r.Registry != "" {
		full, err := Join(r.Registry, ref.Name)
		if err != nil {
			return ref, fmt.Errorf("the setting 'registry': %w", err)
		}
		ref.Kind, ref.Name = full.Kind, full.Name
	}
	if ref.isFolder() {
		ref.Name = r.Path(ref.Name)
	}
	return ref, nil
}

// Name is the full name of the repository or source folder that ref leads to.
// It is equal for all the ways to write ref that [Resolver.Resolve] knows.
func (r Resolver) Name(ref Reference) string {
	resolved, _ := r.Resolve(ref) // an id under a bad prefix leads nowhere, so it may keep its own name
	return resolved.Repository()
}

// Same reports whether two references lead to one repository or source folder, whatever their versions.
func (r Resolver) Same(a, b Reference) bool {
	return a.Kind == b.Kind && a.Name == b.Name || r.Name(a) == r.Name(b)
}

// FromCommandLine rewrites a reference that was typed in the working directory, so that it leads to the
// same place when r reads it, and also after Registry has changed. A folder inside Dir is given relative to it,
// because that path is the same in every clone of a config that is kept in git.
func (r Resolver) FromCommandLine(ref Reference) (Reference, error) {
	ref, err := Resolver{Registry: r.Registry}.Resolve(ref)
	if err == nil && ref.isFolder() {
		if inside, err := filepath.Rel(r.Dir, ref.Name); err == nil && filepath.IsLocal(inside) {
			ref.Name = "./" + filepath.ToSlash(inside)
		}
	}
	return ref, err
}

// Prefix makes the folder of oci:DIR absolute, and returns HOST/PATH as it is.
func (r Resolver) Prefix(prefix string) string {
	if dir, ok := layoutFolder(prefix); ok {
		return layoutPrefix + r.Path(dir)
	}
	return prefix
}

// Path makes a path absolute. It expands ~, which a shell leaves alone after oci: and in a file.
func (r Resolver) Path(path string) string {
	if first, rest, _ := strings.Cut(filepath.ToSlash(path), "/"); first == "~" {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// layoutFolder gives the DIR of oci:DIR. In Helm's oci://HOST/PATH, what follows is no folder.
func layoutFolder(text string) (dir string, ok bool) {
	dir, ok = strings.CutPrefix(text, layoutPrefix)
	return dir, ok && !strings.HasPrefix(dir, "//")
}

// Join names the repository at path below prefix, which is HOST, HOST/PATH or oci:DIR.
func Join(prefix, path string) (Reference, error) {
	if dir, ok := layoutFolder(prefix); ok {
		return Reference{Kind: Layout, Name: filepath.Join(dir, path)}, nil
	}
	ref, err := ParseReference(strings.TrimSuffix(strings.TrimSuffix(prefix, "/")+"/"+strings.TrimPrefix(path, "/"), "/"))
	if err == nil && (ref.Kind != Remote || ref.Version != "" || ref.Digest != "") {
		err = fmt.Errorf("%q is neither HOST/PATH nor oci:DIR", prefix)
	}
	return ref, err
}
