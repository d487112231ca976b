package sdk

import (
	"encoding/json"
	"testing"
)

type choosyOwner struct {
	offered string
	ends    int
}

func (o *choosyOwner) Offers(tool string) bool { return tool == o.offered }
func (o *choosyOwner) EndSession()             { o.ends++ }

func TestASessionGetsTheToolsThatItsOwnerOffersAndEndsOnce(t *testing.T) {
	for offered, want := range map[string]int{"b": 1, "none": 0} {
		owner := &choosyOwner{offered: offered}
		tools := SessionTools(owner, Tool{name: "a"}, Tool{name: "b"})
		for _, tool := range tools {
			if tool.release(); tool.name != offered {
				t.Errorf("%s was offered", tool.name)
			}
		}
		if len(tools) != want || owner.ends != 1 {
			t.Errorf("offering %s gave %d tools and %d ends", offered, len(tools), owner.ends)
		}
	}
}

func TestEmptyCollectionsAreNeverNull(t *testing.T) {
	got, err := json.Marshal([]any{List[int](nil), Map[int](nil), List[List[int]]{nil}})
	if string(got) != "[[],{},[[]]]" {
		t.Errorf("%s, %v", got, err)
	}
}
