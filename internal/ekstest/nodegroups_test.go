package ekstest

import "testing"

func TestOwnLaunchTemplate(t *testing.T) {
	b := mustCompile(t, base+`nodePools: {
		plain: {nodegroupName: "Web_1", instanceType: "m7g.large", labels: a: "b", launchTemplate: {id: "lt-0a1b2c3d", version: 3}}
		whole: launchTemplate: {id: "export:template", hasImage: true, hasInstanceType: true}
	}`)
	plain, whole := template(t, b, "pool-plain"), template(t, b, "pool-whole").properties("Nodegroup")
	if own := plain.ofType("AWS::EC2::LaunchTemplate"); own != nil {
		t.Errorf("kac makes a template too: %v", own)
	}
	for property, want := range map[string]string{
		"LaunchTemplate": `{"Id": "lt-0a1b2c3d", "Version": "3"}`, "NodegroupName": `"Web_1"`, "Labels": `{"a": "b"}`,
		"AmiType": `"AL2023_ARM_64_STANDARD"`, "InstanceTypes": `["m7g.large"]`,
	} {
		plain.properties("Nodegroup").at(property).is(want)
	}
	whole.at("LaunchTemplate").is(`{"Id": {"Fn::ImportValue": "template"}}`)
	for _, refusedByEKS := range []string{"AmiType", "Version", "InstanceTypes"} {
		whole.at(refusedByEKS).is("null")
	}
}

func TestVolumeKeyOfOnePool(t *testing.T) {
	const key = `"arn:aws:kms:us-west-2:111122223333:key/a"`
	b := mustCompile(t, base+`kmsKeyARN: `+key+`, nodePools: {own: {os: "bottlerocket", volumeKeyID: "alias/own"}, usual: {}}`)
	disks := func(pool string) doc {
		return template(t, b, "pool-"+pool).properties("LaunchTemplate").at("LaunchTemplateData", "BlockDeviceMappings")
	}
	disks("own").at("0", "Ebs", "KmsKeyId").is(`"alias/own"`)
	disks("own").at("1", "Ebs", "KmsKeyId").is(`"alias/own"`)
	disks("usual").at("0", "Ebs", "KmsKeyId").is(key)
}

func TestNodegroupFaults(t *testing.T) {
	const own = `nodePools: p: launchTemplate: id: "lt-0a1b2c3d", `
	expectFaults(t, map[string]string{
		`nodePools: {a: nodegroupName: "n", b: nodegroupName: "n"}`: "error: nodePools.b.nodegroupName: the pool a has this name too",
		own + `nodePools: p: managed: false`:                        "error: nodePools.p.launchTemplate: this is for a managed node group",
		own + `nodePools: p: rootVolume: sizeGiB: 90`:               "error: nodePools.p.rootVolume: the pool's own launchTemplate decides",
		own + `nodePools: p: labels: a: ""`:                         "error: nodePools.p.labels.a: EKS's API does not take",
		own + `machines: metadataHopLimit: 2`:                       "warning: machines.metadataHopLimit: this does not reach the pool p",
	})
}
