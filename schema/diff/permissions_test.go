package diff

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// reachesMore compares two values of what the host enforces, without asking this package.
// A difference in a kind of value that it does not know counts as more.
func reachesMore(before, after reflect.Value) bool {
	if level, isAccess := after.Interface().(schema.Access); isAccess {
		levels := []schema.Access{schema.AccessNone, schema.AccessRead, schema.AccessWrite}
		return slices.Index(levels, level) > slices.Index(levels, schema.Access(before.String()))
	}
	switch after.Kind() {
	case reflect.Struct:
		for i := range after.NumField() {
			isPort := after.Type().Field(i).Name == "Port"
			if isPort && !before.Field(i).Equal(after.Field(i)) || reachesMore(before.Field(i), after.Field(i)) {
				return true
			}
		}
		return false
	case reflect.Slice:
		for _, item := range after.Seq2() {
			covered := false
			for _, had := range before.Seq2() {
				covered = covered || !reachesMore(had, item)
			}
			if !covered {
				return true
			}
		}
		return false
	case reflect.Int:
		return after.Int() > before.Int()
	}
	return !reflect.DeepEqual(before.Interface(), after.Interface())
}

// The fields come from the manifest format itself, so a new one fails here until it has a rule.
func TestNoPermissionWidensWithoutAFinding(t *testing.T) {
	original := manifest(t, `"permissions": {"network": ["a.example"], "files": [{"path": "${config.dir}"}]}`)
	settings := jsoncheck.Encode(map[string]any{"url": "c.example", "dir": t.TempDir(), "other": t.TempDir()})
	reach := func(m *schema.Manifest) reflect.Value {
		r, _ := m.Resolve(settings, settings)
		return reflect.ValueOf(r)
	}
	definition, _ := jsoncheck.Decode(schema.JSONSchema())
	permissions, _ := jsoncheck.Lookup(definition, "properties", "permissions")
	eachField(permissions.(map[string]any), []string{"permissions"}, func(path []string, field map[string]any) {
		values, _ := field["enum"].([]any)
		values = append(values, nil, true, json.Number("64"), json.Number("1024"), "b.example", "a.example:22",
			"${config.url}", "${config.other}", map[string]any{"path": "${config.other}"})
		versions := []*schema.Manifest{original}
		for _, value := range values {
			if m := edited(original, path, value); m != nil && !reach(m).IsZero() {
				versions = append(versions, m)
			}
		}
		widened := false
		for _, prev := range versions {
			for _, next := range versions {
				if !reachesMore(reach(prev), reach(next)) {
					continue
				}
				widened = true
				// Consent compares with what the lock stored.
				var locked Grants
				stored, _ := json.Marshal(GrantsOf(prev))
				_ = json.Unmarshal(stored, &locked)
				isPermission := func(c Change) bool { return c.Class == diag.Permission }
				if !slices.ContainsFunc(Compare(prev, next), isPermission) || len(Exceeds(locked, GrantsOf(next))) == 0 {
					t.Errorf("%+v widens to %+v unnoticed", prev.Permissions, next.Permissions)
				}
			}
		}
		if !widened {
			t.Errorf("%s never widened: resolve it into schema.Reach, or add a value that fits it", strings.Join(path, "."))
		}
	})
}
