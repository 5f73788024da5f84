// Package compiler makes every decision about a cluster, and checks the rules that span fields. It does no I/O.
//
// Compile chooses the mode, once. The packages selfmanaged and eks each list their steps in a function named Plan, and
// call the other packages for what they share. Every step bears with a plan that earlier errors left incomplete,
// so that all faults show in one run.
package compiler

import (
	"cmp"
	"path"
	"slices"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/egress"
	"github.com/kac-project/kac/compiler/internal/eks"
	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/compiler/internal/plugins"
	"github.com/kac-project/kac/compiler/internal/resolve"
	"github.com/kac-project/kac/compiler/internal/selfmanaged"
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/compiler/internal/tags"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// Compile plans a cluster. The plan is nil if the list holds errors.
func Compile(cluster *spec.Cluster) (*plan.Plan, diag.List) {
	report := check.NewReport(cluster)
	p := planBasics(report, cluster)
	planMode, tellRole := selfmanaged.Plan, plugins.TellByConfigMap
	if cluster.EKS != nil {
		planMode, tellRole = eks.Plan, plugins.TellByAnnotation
	}
	roles := planMode(report, *cluster, p)
	iam.CheckNames(report, p)
	group.PinImages(report, cluster.Images, p)
	plugins.CompleteAddons(report, cluster, p, tellRole)
	egress.Plan(report, cluster, p)
	p.Resolved = func() *spec.Resolved { return resolve.Cluster(report, roles, p) }

	// The user's own constraints hold for what was inherited and computed too. They may set a field of something that
	// was implied, such as the default endpoint, and the cluster is then planned again with that.
	amended, broken := cluster.Input.Hold(p.Resolved)
	if amended != nil {
		return Compile(amended)
	}
	faults := append(withoutSequels(report.List, broken), broken...)
	if faults.HasErrors() {
		return nil, faults
	}
	return p, faults
}

// withoutSequels drops the faults of fields that have one of the causes: a field that got no value is missed by the compiler too.
func withoutSequels(faults, causes diag.List) diag.List {
	return slices.DeleteFunc(faults, func(d *diag.Diagnostic) bool {
		return slices.ContainsFunc(causes, func(cause *diag.Diagnostic) bool {
			return cause.Severity == diag.Error && slices.Equal(cause.Path, d.Path)
		})
	})
}

// planBasics starts the plan with what is the same in both modes.
func planBasics(report *check.Report, s *spec.Cluster) *plan.Plan {
	report.CheckRegion()
	report.CheckARN(diag.At("kmsKeyARN"), s.KMSKeyARN)
	tags.CheckForStack(report, diag.At("tags"), s.Tags)

	credentials := "../credentials"
	if s.FleetKey != "" {
		credentials = path.Join("../../credentials", s.FleetKey)
	}
	p := &plan.Plan{
		Name:       s.Name,
		FleetKey:   s.FleetKey,
		Region:     s.Region,
		Account:    s.Account,
		Partition:  report.Partition,
		Version:    s.Kubernetes.Version,
		Tags:       s.Tags,
		KMSKeyARN:  s.KMSKeyARN,
		IAM:        iam.Defaults(report, s.IAM),
		Overrides:  s.Overrides,
		TrustedCAs: software.TrustedCAs(s.TrustedCAs, &report.List),
		Logins:     software.Logins(s.Logins, &report.List),
		Bucket:     plan.Text(s.Assets.Bucket),
		OIDC:       s.Kubernetes.OIDC,
		Credentials: plan.Credentials{
			Path:                    cmp.Or(s.Credentials.Path, credentials),
			CAValidityDays:          s.Credentials.CAValidityDays,
			CertificateValidityDays: s.Credentials.CertificateValidityDays,
			EtcdLastsAsItsCA:        !report.Given(diag.At("credentials", "certificateValidityDays")),
		},
	}
	if s.Assets.Bucket == "" {
		p.Bucket, p.CreateBucket = plan.Ref(plan.KindBucket, ""), true
	}
	return p
}
