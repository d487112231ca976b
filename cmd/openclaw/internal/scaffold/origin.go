package scaffold

import (
	"net/url"
	"os/exec"
	"regexp"
	"strings"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
)

// An origin is where a git repository is hosted. It is zero if that is not known.
type origin struct{ host, path string }

// originOf asks git about the repository that dir lies in, or will.
func originOf(dir string) origin {
	top := repositoryOf(dir)
	if build.Enclosing(top, ".git") != top {
		return origin{}
	}
	remote, _ := exec.Command("git", "-C", top, "remote", "get-url", "origin").Output()
	return parseRemote(strings.TrimSpace(string(remote)))
}

// parseRemote drops any user and password, and takes only what is safe to write into a manifest or a script.
func parseRemote(remote string) origin {
	if !strings.Contains(remote, "://") { // git@host:path
		remote = "ssh://" + strings.Replace(remote, ":", "/", 1)
	}
	u, err := url.Parse(remote)
	if err != nil {
		return origin{}
	}
	o := origin{strings.ToLower(u.Hostname()), strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")}
	if u.Scheme == "https" {
		o.host = strings.ToLower(u.Host)
	}
	if !regexp.MustCompile(`^[\w-]+(\.[\w-]+)+(:\d+)?(/[\w.-]+)+$`).MatchString(o.host + "/" + o.path) {
		return origin{}
	}
	return o
}

func (o origin) url() string {
	if o.host == "" {
		return ""
	}
	return "https://" + o.host + "/" + o.path
}

// registry is the prefix that the host's own registry gives the repository, or "".
func (o origin) registry(ci CI) string {
	switch {
	case ci == GitHub && o.host == "github.com":
		return "ghcr.io/" + strings.ToLower(o.path)
	case ci == GitLab && o.host == "gitlab.com":
		return "registry.gitlab.com/" + strings.ToLower(o.path)
	}
	return ""
}
