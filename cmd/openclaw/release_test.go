package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
)

// quietSource is a module with a folder for each version of the plugin quiet, which does nothing.
var quietSource = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(filepath.Dir(binary), "quiet")
	const program = "package main\n\nimport \"github.com/openclaw-go/openclaw/sdk\"\n\nfunc main() { sdk.Main(func(*sdk.API) {}) }\n"
	files := map[string]string{}
	for version, more := range map[string]string{
		"1.1.0-RC1": "", "1.1.0": "", "1.1.1": "", "1.1.2": `, "withdrawn": {"1.1.1": "It leaks.", "1.1.2": "It only withdraws."}`,
	} {
		files[version+"/main.go"] = program
		files[version+"/plugin.json"] = fmt.Sprintf(`{"apiVersion": %q, "id": "quiet", "version": %q, "description": "Quiet."%s}`,
			schema.APIVersion, version, more)
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return "", err
		}
	}
	copying := exec.Command("cp", "-R", "sdk", "go.mod", "go.sum", dir)
	copying.Dir = checkout
	return dir, copying.Run()
})

// author is a machine with a Go toolchain, and the source of quiet.
type author struct {
	*machine
	source string
}

func newAuthor(t *testing.T) author {
	source, err := quietSource()
	noError(t, err)
	m := newMachine(t)
	m.env = append([]string{"PATH=" + os.Getenv("PATH"), "XDG_CACHE_HOME=" + source + "-cache"}, goEnv...)
	return author{m, source}
}

// release gives the arguments that publish a version to a repository, or with "catalog" to a prefix.
func (a author) release(version, to string, command ...string) []string {
	return append(command, "publish", filepath.Join(a.source, version), to, "--platform", registry.ThisPlatform())
}

// followRelease takes a plugin from its first release through a withdrawal to a new key, under one prefix of a registry.
// timePasses is called where a registry's caches may have expired.
func followRelease(t *testing.T, a author, prefix string, timePasses func()) {
	repository, user := prefix+"/quiet", newMachine(t)
	user.ok("config", "set", "catalogs", prefix)
	a.write("program", "not a program")
	a.ok("publish", filepath.Join(a.source, "1.1.0-RC1"), repository, "--binary", "plan9/mips="+a.path("program"))
	a.ok(a.release("1.1.0", prefix, "catalog")...)
	says(t, user.ok("search", "quiet"), "1.1.0 ")
	a.ok(a.release("1.1.1", repository)...)
	timePasses()
	says(t, user.ok("install", "--yes", repository), "installed quiet 1.1.1")

	a.ok(a.release("1.1.2", prefix, "catalog")...)
	says(t, user.ok("search", "quiet"), "1.1.0 ", "quiet 1.1.1 is withdrawn: It leaks.")
	timePasses()
	says(t, user.refused("outdated"), "withdrawn: It leaks.")
	says(t, user.ok("update", "--yes"), "updated quiet 1.1.1 -> 1.1.0")

	a.ok("copy", repository+":1.1.0", prefix+"/copied")
	a.ok("copy", prefix+"/copied:1.1.0", "oci:usb/quiet")
	says(t, user.ok("pull", "oci:"+filepath.Join(a.dir, "usb", "quiet")), "quiet 1.1.0")

	// Reading a key that keygen has encrypted takes longer than all the rest.
	old, next := a.path("keys/openclaw"), newMachine(t)
	next.ok("keygen")
	says(t, a.ok("sign", repository, "--all", "--yes", "--key", next.path("keys/openclaw.key")), "quiet:1.1.0@", "!quiet:1.1.1@")
	says(t, user.ok("inspect", repository+":1.1.0"), fingerprint(t, old), fingerprint(t, next.path("keys/openclaw")))
	a.ok("sign", repository, "--remove", old+".pub")
	says(t, newMachine(t).refused("install", repository+":1.1.0"), fingerprint(t, next.path("keys/openclaw")), "!"+fingerprint(t, old))
}

func fingerprint(t *testing.T, pair string) string {
	key, err := signature.ReadPublicKey(pair + ".pub")
	noError(t, err)
	return key.Fingerprint()
}

// quirks are the behaviours of hosted registries under which all of a release's life must work.
func quirks() map[string]registrytest.Fault {
	all := map[string]registrytest.Fault{
		"known types only":   registrytest.KnownTypesOnly(),
		"no data fields":     registrytest.RejectManifests(func(m []byte) bool { return bytes.Contains(m, []byte(`"data"`)) }),
		"cached tags":        registrytest.Cached("/tags/"),
		"cached referrers":   registrytest.Cached("/referrers/"),
		"referrers redirect": registrytest.ReferrersRedirect(),
		"lower-case tags":    registrytest.LowerCaseTags(),
		"missing is 403":     registrytest.MissingIsForbidden(),
		"range fails": func(next http.Handler) http.Handler {
			return registrytest.RangeFails()(registrytest.Cut(1, 100_000)(next))
		},
		"expiring tokens": registrytest.ExpiringTokens(10),
		"rate limit":      registrytest.RateLimit(10 * time.Millisecond),
	}
	for _, status := range []int{200, 401, 403, 405, 406, 501} {
		all[fmt.Sprint("referrers ", status)] = registrytest.Page(status, "/referrers/")
	}
	return all
}

func TestReleasesThroughQuirks(t *testing.T) {
	t.Parallel()
	groups := []string{
		"known types only,cached tags,cached referrers,lower-case tags",
		"no data fields,referrers redirect,expiring tokens",
		"missing is 403,referrers 403,range fails",
	}
	if os.Getenv("OPENCLAW_TEST_EACH_QUIRK") != "" {
		groups = slices.Sorted(maps.Keys(quirks()))
	}
	for _, group := range groups {
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			proxy := registrytest.NewProxy(t, registrytest.Docker(t))
			afresh := func() {
				proxy.Reset()
				for name := range strings.SplitSeq(group, ",") {
					proxy.Use(quirks()[name])
				}
			}
			afresh()
			followRelease(t, newAuthor(t), proxy.Host+"/acme", afresh)
		})
	}
}

func TestRegistriesThatRefuseNameTheWayOut(t *testing.T) {
	t.Parallel()
	proxy, a := registrytest.NewProxy(t, registrytest.Docker(t)), newAuthor(t)
	prefix, repository := proxy.Host+"/acme", proxy.Host+"/acme/quiet"
	with := func(fault registrytest.Fault) {
		proxy.Reset()
		proxy.Use(fault)
	}
	with(registrytest.Refuse(http.StatusForbidden, "DENIED", "GET /v2/acme"))
	says(t, a.ok(append(a.release("1.1.0", prefix, "catalog"), "--dry-run")...), "could not check the version", "would publish")

	with(registrytest.ImmutableTags(http.StatusConflict))
	a.ok(a.release("1.1.0", prefix, "catalog")...)
	says(t, a.ok(a.release("1.1.0", prefix, "catalog")...), "already published")
	says(t, a.refused(a.release("1.1.1", prefix, "catalog")...), "the tag v1 of acme/openclaw.catalog is immutable", "exempt the tag v1")

	with(registrytest.Refuse(http.StatusNotFound, "NAME_UNKNOWN", "/acme/absent/"))
	says(t, a.refused("copy", repository, prefix+"/absent"), "create acme/absent first")

	with(registrytest.Refuse(http.StatusForbidden, "DENIED", "/tags/"))
	says(t, a.refused("versions", repository), "ecr:ListImages", "!log in")
	a.ok("copy", repository+":1.1.0", prefix+"/copied")

	with(registrytest.KnownTypesOnly())
	says(t, a.refused("copy", repository, prefix+"/gitlab"), "unknown media type: application/vnd.openclaw", "a copy keeps its digest")

	with(registrytest.Refuse(http.StatusMethodNotAllowed, "UNSUPPORTED", "DELETE "))
	says(t, a.refused("sign", repository+":1.1.1", "--remove", a.path("keys/openclaw.pub")), "it does not delete")

	with(registrytest.Status(-1, http.StatusNotFound, "/manifests/sha256:"))
	says(t, newMachine(t).refused("install", "--yes", repository+":1.1.0"), "garbage collection", "!--allow-unsigned")
}

func TestACatalogPassesOverOnlyAnotherToolchain(t *testing.T) {
	t.Parallel()
	a, user := newAuthor(t), newMachine(t)
	shelf := "oci:" + filepath.Join(a.dir, "shelf")
	a.ok(a.release("1.1.0", shelf+"/quiet")...)
	user.ok("pull", shelf+"/quiet")
	built, err := os.ReadFile(user.executables()[0])
	noError(t, err)
	source, err := schema.Load(filepath.Join(a.source, "1.1.0"))
	noError(t, err)
	// An earlier build is this one with other versions in its build info.
	earlier := func(prefix string, pairs ...string) string {
		executable := strings.NewReplacer(pairs...).Replace(string(built))
		registrytest.Publish(t, shelf+prefix+"/quiet", source.Manifest, []byte(executable), nil)
		return shelf + prefix
	}
	oldGo := "go1.0" + runtime.Version()[5:]
	says(t, a.ok(a.release("1.1.0", earlier("1", runtime.Version(), oldGo), "catalog")...), "another Go toolchain", "no record", "skipped")
	both := earlier("2", runtime.Version(), oldGo, "yamux\tv0.", "yamux\tv9.")
	says(t, a.refused(a.release("1.1.0", both, "catalog")...), "use version 1.1.1, which ships github.com/hashicorp/yamux v9.")

	// update names the same move.
	user.ok("install", "--yes", "--allow-unsigned", earlier("3", "yamux\tv0.", "yamux\tv9.")+"/quiet")
	says(t, user.ok("inspect", "quiet"), "Built with:\n  "+runtime.Version(), "github.com/hashicorp/yamux v9.")
	says(t, user.ok("inspect", "quiet", "--json"), `"path": "`+filepath.Join(user.home, "store"))
	a.ok(a.release("1.1.1", shelf+"3/quiet")...)
	says(t, user.ok("update", "--allow-signer-change"), "code: changes its executable", "dependency: github.com/hashicorp/yamux v9.", "!cosmetic")
}

func TestACatalogRefusesAnEditThatComesWithAnotherToolchain(t *testing.T) {
	t.Parallel()
	a := newAuthor(t)
	module, shelf := filepath.Join(a.dir, "module"), "oci:"+filepath.Join(a.dir, "shelf")
	noError(t, os.CopyFS(module, os.DirFS(a.source)))
	a.source = module
	a.ok(a.release("1.1.0", shelf, "catalog")...)

	// This go gives the executables that it builds another version of the toolchain.
	realGo, err := exec.LookPath("go")
	noError(t, err)
	wrapper := filepath.Join(t.TempDir(), "go")
	noError(t, os.WriteFile(wrapper, fmt.Appendf(nil, `#!/bin/sh
for arg; do
	shift
	case $arg in -ldflags=*) arg="$arg -X=runtime.buildVersion=go1.99.0" ;; esac
	set -- "$@" "$arg"
done
exec %q "$@"
`, realGo), 0o755))
	a.env = append(a.env, "PATH="+filepath.Dir(wrapper)+":"+os.Getenv("PATH"))
	says(t, a.ok(a.release("1.1.0", shelf, "catalog")...), "-> go1.99.0", "!no record")

	noError(t, os.WriteFile(filepath.Join(module, "1.1.0", "fix.go"), []byte("package main\n\nfunc init() { println() }\n"), 0o644))
	says(t, a.refused(a.release("1.1.0", shelf, "catalog")...), "use version 1.1.1, which ships the changes to its source")
}
