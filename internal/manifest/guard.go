package manifest

// Guard is a destructive step that a pipeline can see by comparing the deployed templates with the bundle's.
// The step is taken if one of the checks fails.
type Guard struct {
	Checks  []Check `json:"checks"`
	Code    string  `json:"code"` // as in kac diff
	Hint    string  `json:"hint,omitempty"`
	Message string  `json:"message"`
	// OverriddenWith names the stack whose policy forbids the same. Whoever lifts that policy has acknowledged the step.
	OverriddenWith string `json:"overriddenWith,omitempty"`
}

// Check applies a rule to values of a deployed template.
type Check struct {
	Except []string `json:"except,omitempty"` // logical IDs
	Limit  string   `json:"limit,omitempty"`
	Only   []string `json:"only,omitempty"` // logical IDs
	// Paths are keys joined by dots. They start at the template, or with Types at each resource of those types.
	Paths []string `json:"paths"`
	Rule  Rule     `json:"rule"`
	Stack string   `json:"stack,omitempty"` // empty for every stack
	Types []string `json:"types,omitempty"`
	// Unless is a path. A resource passes if its deployed value there is true.
	Unless string `json:"unless,omitempty"`
	// UnlessRetained passes a resource that stays in the account when it is removed or replaced.
	UnlessRetained bool `json:"unlessRetained,omitempty"`
	// While holds paths from the top of the template. The check applies only if both templates have the same at each.
	While []string `json:"while,omitempty"`
}

// Rule is what must hold for a deployed value. All but Same hold if there is none.
type Rule string

const (
	// Same wants the bundle's template to have the same value, or likewise none. It passes a resource that is removed.
	Same Rule = "same"
	// Kept wants the bundle's template to have the same value.
	Kept Rule = "kept"
	// AtLeast and AtMost compare numbers joined by dots, as far as the limit has them: 1.36.8 is at most 1.36.
	AtLeast Rule = "atLeast"
	AtMost  Rule = "atMost"
)

// Prerequisite is what must be deployed before the stacks Of. Deploying all stacks in order meets it.
type Prerequisite struct {
	Checks  []Check  `json:"checks"`
	Message string   `json:"message"`
	Of      []string `json:"of"`
}

// Founding forbids creating a stack while the bucket has keys under Prefix, and the key Unless is not among them.
type Founding struct {
	Prefix string `json:"prefix"`
	Unless string `json:"unless"`
}
