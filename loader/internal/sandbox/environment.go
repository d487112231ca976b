package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// nodeRoots names a file of CA roots that Node trusts besides its own.
const nodeRoots = "NODE_EXTRA_CA_CERTS"

// environment is the plugin's whole environment. wire has the numbers that spec.ExtraFiles have in
// the child.
func environment(spec Spec, wire []uintptr) []string {
	numbers := make([]string, len(wire))
	for i, number := range wire {
		numbers[i] = strconv.FormatUint(uint64(number), 10)
	}
	env := append([]string{"OPENCLAW_PLUGIN_WIRE=" + strings.Join(numbers, ",")}, spec.Env...)
	setDefault := func(name, value string) {
		if !slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR"} {
		if paths := certificatePaths(name); len(paths) > 0 {
			setDefault(name, strings.Join(paths, string(filepath.ListSeparator)))
		}
	}
	if zone, ok := os.LookupEnv("TZ"); ok {
		setDefault("TZ", zone)
	}
	if spec.Node {
		if paths := slices.Concat(certificatePaths(nodeRoots), certificatePaths("SSL_CERT_FILE")); len(paths) > 0 {
			setDefault(nodeRoots, paths[0])
		}
	}
	if spec.Unconfined {
		return env
	}
	if spec.Server && spec.Network != nil {
		// glibc's resolver would otherwise send two queries with sendmmsg, which is denied.
		setDefault("RES_OPTIONS", "single-request")
	}
	if spec.Node {
		// Node stops if it may not read OpenSSL's configuration, and that file can hold passwords.
		setDefault("OPENSSL_CONF", os.DevNull)
		return env
	}
	// The plugin cannot read its cgroup's CPU limit, from which the host has its own value.
	setDefault("GOMAXPROCS", strconv.Itoa(runtime.GOMAXPROCS(0)))
	if spec.MemoryMiB > 0 {
		// Go then collects garbage before the ceiling would end the plugin for it.
		setDefault("GOMEMLIMIT", strconv.Itoa(spec.MemoryMiB*1024*3/4)+"KiB")
	}
	return env
}

// certificatePaths lists the paths in one of the host's variables. They are made absolute, since the
// plugin has another working directory.
func certificatePaths(variable string) []string {
	var paths []string
	for _, path := range filepath.SplitList(os.Getenv(variable)) {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			paths = append(paths, absolute)
		}
	}
	return paths
}
