package cfnschema

import (
	"encoding/json"
	"testing"

	"github.com/kac-project/kac/emit/internal/cfn"
)

func TestTheMemoKnowsOnlyTheVeryValue(t *testing.T) {
	values := cfn.List{
		"a", "b", "1", 1, 2, json.Number("1"), json.Number("2"), true, false,
		cfn.List{}, cfn.List{"a"}, cfn.List{"b"}, cfn.List{"a", "b"}, cfn.List{"b", "a"}, cfn.List{cfn.List{"a"}}, cfn.List{cfn.List{"b"}},
		cfn.Object{}, cfn.Object{"K": "a"}, cfn.Object{"K": "b"}, cfn.Object{"L": "a"}, cfn.Object{"K": "a", "L": "a"},
		cfn.Object{"K": cfn.Object{"K": "a"}}, cfn.Object{"K": cfn.Object{"K": "b"}},
	}
	for i, known := range values {
		var m memo
		m.add(known)
		for j, value := range values {
			if got := m.has(value); got != (i == j) {
				t.Errorf("after %#v, the memo has %#v: %t", known, value, got)
			}
		}
	}
}

func TestTheMemoTakesOneFunctionForAnotherOnlyWhereValidationDoes(t *testing.T) {
	a, b, none := cfn.Ref("A"), cfn.GetAtt("B", "Arn"), cfn.Ref("AWS::NoValue")
	for _, c := range []struct {
		known, value any
		want         bool
	}{
		{a, b, true},
		{cfn.Object{"K": a}, cfn.Object{"K": b}, true},
		{a, none, false},
		{none, a, false},
		{a, "text", false},
		{a, cfn.Object{"K": "A"}, false},
		{cfn.Object{"K": "A"}, a, false},
		{cfn.List{a, b}, cfn.List{a, a}, false},
		{cfn.List{cfn.Object{"K": a}, cfn.Object{"K": b}}, cfn.List{cfn.Object{"K": a}, cfn.Object{"K": a}}, false},
	} {
		var m memo
		if m.add(cfn.Object{"P": c.known}); m.has(cfn.Object{"P": c.value}) != c.want {
			t.Errorf("after %v, the memo has %v: %t", c.known, c.value, !c.want)
		}
	}
}

func TestAFullMemoKeepsItsFirstValues(t *testing.T) {
	var m memo
	for i := range len(m) + 2 {
		m.add(i)
	}
	for i := range len(m) + 2 {
		if m.has(i) != (i < len(m)) {
			t.Errorf("the memo has %d: %t", i, m.has(i))
		}
	}
}

// twoProperties has a property Small that takes numbers up to 5, and a property Large that takes any.
func twoProperties(t *testing.T) (schema *Type, small *memo) {
	schema = &Type{}
	parse(t, `{"properties": {"Small": {"maximum": 5}, "Large": {}}}`, &schema.root)
	return schema, &schema.root.Properties["Small"].passed
}

func TestAValueIsRememberedOnlyWhereItPassed(t *testing.T) {
	schema, small := twoProperties(t)
	schema.Validate(cfn.Object{"Small": 1, "Large": 9})
	for range 2 {
		if faults := schema.Validate(cfn.Object{"Small": 9}); len(faults) != 1 {
			t.Errorf("got %v, want one fault", faults)
		}
	}
	if !small.has(1) || small.has(9) {
		t.Errorf("the memo has the good value: %t, and the bad one: %t", small.has(1), small.has(9))
	}
}

func TestARememberedValueIsNotValidatedAgain(t *testing.T) {
	schema, small := twoProperties(t)
	small.add(9) // Only a validation would refuse it.
	if faults := schema.Validate(cfn.Object{"Small": 9}); faults != nil {
		t.Errorf("the memo was not asked: %v", faults)
	}
}

func TestAValueThatPassedAndChangedIsCheckedAgain(t *testing.T) {
	tag := cfn.Object{"Key": "a", "Value": "b"}
	entry, _ := find("AWS::SQS::Queue")
	queue, properties := unpack(entry), cfn.Object{"Tags": cfn.List{tag}} // Other tests may have filled the shared type's memos.
	if faults := queue.Validate(properties); faults != nil {
		t.Fatal(faults)
	}
	tag["Value"] = cfn.List{}
	if faults := queue.Validate(properties); len(faults) != 1 {
		t.Errorf("got %v", faults)
	}
}
