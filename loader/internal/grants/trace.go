package grants

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is where Linux gives up too.
const maxLinks = 40

// route is where a path really leads, and the links on the way.
type route struct {
	path  string
	links []string
}

// trace is [filepath.EvalSymlinks] that also lists the links, and accepts a path that does not exist yet.
func trace(path string) (route, error) {
	var r route
	pending := path
	if !filepath.IsAbs(path) {
		var err error
		if pending, err = filepath.Abs(path); err != nil {
			return route{}, err
		}
	}
	restart := func(absolute string) string {
		volume := filepath.VolumeName(absolute)
		r.path = volume + string(filepath.Separator)
		return absolute[len(volume):]
	}
	for pending = restart(pending); pending != ""; {
		var name string
		name, pending, _ = strings.Cut(filepath.ToSlash(pending), "/")
		// r.path holds no link, so Join is right about "..".
		next := filepath.Join(r.path, name)
		target, err := os.Readlink(next)
		if err != nil {
			r.path = next
			continue
		}
		if r.links = append(r.links, next); len(r.links) > maxLinks {
			return route{}, fmt.Errorf("%s has a loop of symbolic links", path)
		}
		if filepath.IsAbs(target) {
			target = restart(target)
		}
		pending = target + "/" + pending
	}
	return r, nil
}

// realPath is "" for a path that leads nowhere.
func realPath(path string) string {
	if path == "" {
		return ""
	}
	r, _ := trace(path)
	return r.path
}

// within reports whether path is folder or lies below it. Both are clean and absolute.
func within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && folder != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(folder[len(folder)-1]))
}
