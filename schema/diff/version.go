package diff

import (
	"fmt"

	"github.com/Masterminds/semver/v3"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// VersionError says that the version bump is too small for what changed, and which version would do.
type VersionError struct {
	// Use is the lowest release version that passes.
	Use string
	// Problem says what is wrong, without the fix.
	Problem diag.Prose
}

func (e *VersionError) Error() string { return e.Problem.String() + "; use version " + e.Use }

type bump int

const (
	noBump bump = iota
	patch
	minor
	major
)

// CheckVersion applies the version rule to the changes from prev to next: a breaking change needs
// a major bump (a minor one below 1.0), an addition or a wider permission a minor one, and any
// other change a patch. A version never goes backwards. A broken rule is a [*VersionError].
func CheckVersion(prev, next *schema.Manifest, changes []Change) error {
	from, err := semver.StrictNewVersion(prev.Version)
	if err != nil {
		return fmt.Errorf("version %q: %w", prev.Version, err)
	}
	to, err := semver.StrictNewVersion(next.Version)
	if err != nil {
		return fmt.Errorf("version %q: %w", next.Version, err)
	}
	needed, cause := noBump, Change{}
	for _, change := range changes {
		if b := bumpFor(change, from); b > needed {
			needed, cause = b, change
		}
	}
	least := needed.after(from)
	failure := &VersionError{Use: least.String()}
	switch {
	case to.LessThan(from):
		failure.Problem = diag.Sayf("version %s goes back from %s", to, from)
	case needed == noBump || to.GreaterThan(from) && !release(to).LessThan(least):
		return nil
	default:
		failure.Problem = diag.Sayf("%s needs a %s bump from %s, but the version is %s",
			describeCause(cause), [...]diag.Prose{patch: "patch", minor: "minor", major: "major"}[needed], from, to)
	}
	return failure
}

func bumpFor(change Change, from *semver.Version) bump {
	switch {
	case change.Class == diag.Breaking && from.Major() > 0:
		return major
	case change.Class == diag.Code || change.Class == diag.Cosmetic:
		return patch
	}
	return minor
}

// after gives the lowest release that is such a bump from v. A prerelease has made
// its bump already: 2.0.0 is a major bump from 2.0.0-rc.1.
func (b bump) after(v *semver.Version) *semver.Version {
	r, early := release(v), v.Prerelease() != ""
	switch {
	case b == major && (!early || r.Minor() > 0 || r.Patch() > 0):
		return new(r.IncMajor())
	case b == minor && (!early || r.Patch() > 0):
		return new(r.IncMinor())
	case b == patch && !early:
		return new(r.IncPatch())
	}
	return r
}

func release(v *semver.Version) *semver.Version {
	return semver.New(v.Major(), v.Minor(), v.Patch(), "", "")
}

func describeCause(cause Change) diag.Prose {
	kind := diag.Prose("a change")
	switch cause.Class {
	case diag.Breaking:
		kind = "a breaking change"
	case diag.Permission:
		kind = "a wider permission"
	case diag.Addition:
		kind = "an addition"
	}
	return kind + " (" + cause.prose + ")"
}
