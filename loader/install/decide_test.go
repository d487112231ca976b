package install

import (
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
)

// A scene is the input of decide. It starts as a first install of notes 1.1.0, signed by acme, with a sandbox.
type scene struct {
	*facts
	terms
}

func TestDecide(t *testing.T) {
	const source = "example.com/acme/notes"
	acme, stranger := registrytest.Key(t).Public(), registrytest.Key(t).Public()
	signed := func(key signature.PublicKey) []registry.Signature {
		return []registry.Signature{{Key: key, Digest: digest.FromString(key.String())}}
	}
	lockedAt := func(version string) func(*scene) {
		return func(s *scene) {
			r := lock.Release{
				Source: source, Version: version, Digest: digest.FromString(version).String(),
				Signer: acme.String(), Signature: signed(acme)[0].Digest.String(),
			}
			r.Grant(registrytest.Manifest(t, "notes", version))
			s.locked, s.settings = &lock.Entry{Release: r}, &config.Plugin{Source: source, Sandbox: true}
		}
	}
	from := func(ref string) func(*scene) {
		return func(s *scene) {
			s.ref, _ = registry.ParseReference(ref)
			s.source = s.ref.Repository()
		}
	}
	var (
		hasOlder, hasSame = lockedAt("1.0.0"), lockedAt("1.1.0")
		byStranger        = func(s *scene) { s.signers = signed(stranger) }
		unsigned          = func(s *scene) { s.signers = nil }
		ownFolder         = func(s *scene) { from("./notes")(s); unsigned(s) }
		typed             = func(s *scene) { s.typed, s.named, s.record = true, true, true }
		wantsMore         = func(s *scene) { s.release.Manifest.Permissions.Workspace = schema.AccessWrite }
		server            = func(s *scene) { s.release.Manifest.MCP = &schema.Server{} }
		underRule         = func(s *scene) { s.underTrustRule = true }
		wasUnderRule      = func(s *scene) { s.locked.Trusted = true }
		wasUnsigned       = func(s *scene) { s.locked.Signer, s.locked.Signature = "", "" }
		wasUninstalled    = func(s *scene) {
			s.uninstalled = []uninstalled{{Source: source, Version: "1.0.0", Signer: acme.String()}}
		}
		tagMoved       = func(s *scene) { s.release.Digest = digest.FromString("other") }
		misnamed       = func(s *scene) { from("example.com/acme/other")(s); s.otherName = "other" }
		frozen         = func(s *scene) { s.frozen, s.goal = true, keepLocked }
		noSandbox      = func(s *scene) { s.machine = sandbox.Capabilities{Reason: "none here"} }
		sandboxOff     = func(s *scene) { s.settings.Sandbox = false }
		allowNoSandbox = func(s *scene) { s.allow = NoSandbox }
		pulling        = func(s *scene) { s.purpose = toStore }
		running        = func(s *scene) { s.purpose = toRun }
	)
	type given = []func(*scene)
	for _, c := range []struct {
		name  string
		given given
		// want is the outcome as describe puts it, or "error: " and a part of the message.
		want string
	}{
		{"a first install asks", given{typed}, "installed --yes entry"},
		{"an unsigned release needs its flag", given{unsigned}, "installed --yes --allow-unsigned"},
		{"an update that can do no more asks nothing", given{hasOlder}, "updated"},
		{"an update that can do more asks", given{hasOlder, wantsMore}, "updated --yes"},
		{"the locked release is only fetched", given{hasSame, typed}, "fetched"},
		{"an intact release stays", given{hasSame, func(s *scene) { s.intact = true }}, "unchanged"},
		{"a lock that grants too little asks again", given{hasSame, wantsMore}, "updated --yes"},
		{"a moved tag is refused", given{hasSame, tagMoved}, "error: has moved"},
		{"a digest takes a moved tag", given{hasSame, tagMoved, from(source + "@" + digest.FromString("other").String())}, "updated"},

		{"another signer needs its flag", given{hasOlder, byStranger}, "updated --allow-signer-change inherits"},
		{"so does none", given{hasOlder, unsigned}, "updated --allow-unsigned --allow-signer-change inherits"},
		{"a trust rule accepts another signer", given{hasOlder, byStranger, underRule}, "updated inherits"},
		{"a trust rule that is gone asks again", given{hasSame, wasUnderRule}, "updated --yes"},
		{"the lock is the consent to an unsigned release", given{hasSame, wasUnsigned, unsigned}, "fetched"},
		{"but not to the next", given{hasOlder, wasUnsigned, unsigned}, "updated --allow-unsigned"},
		{"an uninstalled signer returns", given{wasUninstalled}, "installed --yes"},
		{"and stays pinned", given{wasUninstalled, byStranger}, "installed --yes --allow-signer-change"},
		{"one's own folder asks nothing", given{ownFolder, typed, wantsMore}, "installed entry"},
		{"unless it replaces a pulled plugin", given{hasOlder, ownFolder, typed}, "updated --yes entry inherits"},

		{"a repository may have any name", given{misnamed}, "installed --yes"},
		{"unless the name promises an id", given{misnamed, func(s *scene) { s.nameIsID = true }}, "error: not other"},
		{"or it would replace a plugin", given{hasOlder, misnamed}, "error: would replace"},

		{"frozen fetches what is locked", given{hasSame, frozen}, "fetched"},
		{"frozen refuses new grants", given{hasSame, frozen, wantsMore}, "error: the lock grants less"},
		{"frozen refuses a lost trust rule", given{hasSame, frozen, wasUnderRule}, "error: trust rule"},
		{"a pull asks nothing", given{pulling, wantsMore, noSandbox}, "fetched"},
		{"but checks the signer", given{pulling, hasOlder, byStranger}, "fetched --allow-signer-change inherits"},
		{"a run without permissions asks nothing", given{running}, "installed"},
		{"a run with permissions asks", given{running, wantsMore}, "installed --yes"},
		{"a run ignores the entry's sandbox: false", given{running, hasOlder, sandboxOff}, "updated"},

		{"no sandbox needs its own yes", given{noSandbox}, "installed --yes --no-sandbox unconfined accept"},
		{"which is asked once", given{hasOlder, noSandbox, func(s *scene) { s.unconfinedAccepted = true }}, "updated unconfined"},
		{"and counts for nothing beside a sandbox", given{hasOlder, func(s *scene) { s.unconfinedAccepted = true }}, "updated"},
		{"frozen does not ask for it", given{hasSame, frozen, noSandbox}, "fetched"},
		{"but takes the flag", given{hasSame, frozen, noSandbox, allowNoSandbox}, "fetched --no-sandbox unconfined accept"},
		{"it does not hand a shared sandbox: false to a stranger", given{hasOlder, sandboxOff, byStranger, noSandbox, allowNoSandbox},
			"updated --allow-signer-change --no-sandbox unconfined accept sandbox:true inherits"},
		{"a server's folder is not one's own", given{noSandbox, ownFolder, typed, server}, "installed --yes --no-sandbox unconfined accept entry"},
		{"one's own folder needs no such yes", given{noSandbox, ownFolder, typed}, "installed unconfined entry"},
		{"--no-sandbox is for the plugins named", given{hasOlder, allowNoSandbox}, "updated"},
		{"and is recorded", given{hasOlder, allowNoSandbox, typed}, "updated unconfined sandbox:false"},
		{"sandbox: false stays with the signer", given{hasOlder, sandboxOff}, "updated unconfined"},
		{"and does not pass to another", given{hasOlder, sandboxOff, byStranger}, "updated --allow-signer-change sandbox:true inherits"},
	} {
		t.Run(c.name, func(t *testing.T) {
			release := &registry.Release{Digest: digest.FromString("1.1.0"), Manifest: registrytest.Manifest(t, "notes", "1.1.0")}
			s := &scene{&facts{request: request{id: "notes", plugin: "notes"}, artifact: artifact{release: release}, signers: signed(acme)}, terms{machine: sandbox.Capabilities{Available: true}}}
			from(source)(s)
			for _, change := range c.given {
				change(s)
			}
			decided, err := decide(s.facts, s.terms)
			if part, fails := strings.CutPrefix(c.want, "error: "); fails != (err != nil) || fails && !strings.Contains(err.Error(), part) {
				t.Fatalf("got the error %v, want %s", err, c.want)
			}
			if err == nil && describe(decided) != c.want {
				t.Errorf("got %q, want %q", describe(decided), c.want)
			}
		})
	}
}

func describe(s *step) string {
	words := append([]string{string(s.Action)}, s.Needs.Flags()...)
	add := func(word string, applies bool) {
		if applies {
			words = append(words, word)
		}
	}
	add("unconfined", s.Unconfined)
	add("accept", s.acceptUnconfined)
	add("sandbox:true", s.sandbox != nil && *s.sandbox)
	add("sandbox:false", s.sandbox != nil && !*s.sandbox)
	add("entry", s.entry != nil)
	add("inherits", s.New != nil && s.New.Inherits != "")
	return strings.Join(words, " ")
}
