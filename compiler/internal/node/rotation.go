package node

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// gracefulShutdown lets an API server restart with no failed request. It fails its health checks, and goes on serving, for longer than a
// load balancer takes to notice. It then ends its watches, for which it would otherwise wait a minute.
var gracefulShutdown = map[string]string{"shutdown-delay-duration": "30s", "shutdown-watch-termination-grace-period": "5s"}

// takePartInRotations comes after the machine's credentials are known.
func (m *machine) takePartInRotations() {
	set := &m.boot.Credentials
	if m.has(controllerDuty) {
		set.RotationFiles = []string{plan.BridgeFile, plan.EncryptionKey + plan.AcceptedSuffix}
		if slices.Contains(set.Files, plan.BootstrapToken) {
			set.RotationFiles = append(set.RotationFiles, plan.BootstrapToken+plan.AcceptedSuffix)
		}
		m.Write("/etc/kac/rotation.json", rotationObjects())
	}
	set.RotationFiles = append(set.RotationFiles, plan.HistoryFile)
	m.env["KAC_ROTATION_FILES"] = strings.Join(set.RotationFiles, " ")
	if m.env["KAC_HOME"] != "stack" {
		return
	}
	m.env["KAC_REPORTS_PREFIX"], m.env["KAC_KMS_KEY"] = m.plan.Name+"/"+plan.ReportsFolder, m.plan.KMSKeyARN
	m.allow("Notice new credentials", m.bucketARN(), "s3:ListBucket").Conditions = []plan.Condition{
		{Operator: "StringLike", Key: "s3:prefix", Values: []plan.Value{plan.Text(m.env["KAC_CREDENTIALS_PREFIX"] + "/*")}},
	}
	// On EC2 the user ID is the role's ID and the instance's, so no machine can write another's report.
	m.allow("Say which credentials the machine has taken up", m.objects(plan.ReportsFolder+"/${aws:userid}"), "s3:PutObject")
}

// rotationObjects are the ConfigMap that lib/rotation.sh describes, and the right of kubelets to read it.
func rotationObjects() string {
	const rbac = "rbac.authorization.k8s.io"
	metadata := spec.Document{"name": "kac-rotation", "namespace": "kube-system"}
	return jsonDocuments(spec.Document{"apiVersion": "v1", "kind": "List", "items": []spec.Document{
		{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata},
		{"apiVersion": rbac + "/v1", "kind": "Role", "metadata": metadata, "rules": []spec.Document{
			{"apiGroups": []string{""}, "resources": []string{"configmaps"}, "resourceNames": []string{"kac-rotation"}, "verbs": []string{"get"}},
		}},
		{
			"apiVersion": rbac + "/v1", "kind": "RoleBinding", "metadata": metadata,
			"roleRef":  spec.Document{"apiGroup": rbac, "kind": "Role", "name": "kac-rotation"},
			"subjects": []spec.Document{{"apiGroup": rbac, "kind": "Group", "name": "system:nodes"}},
		},
	}})
}
