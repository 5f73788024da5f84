//go:build unix

package deploytest

import "github.com/kac-project/kac/internal/manifest"

// eksService has one cluster, with one managed node group.
type eksService struct {
	ownersCluster
	deletionProtection bool
	release            string
	desiredSize        int
	updateStatuses     []string // one for each look
}

func (a *account) describeCluster(call) answer {
	if a.described != nil {
		return reply(fields{"cluster": a.described})
	}
	return reply(fields{"cluster": fields{"deletionProtection": a.deletionProtection}})
}

func (a *account) describeNodeGroup(call) answer {
	return reply(fields{"nodegroup": fields{"releaseVersion": a.release, "version": "1.35", "scalingConfig": fields{"desiredSize": a.desiredSize}}})
}

func (a *account) updateNodeGroup(c call) answer {
	a.wrote("update group %s of %s to %s, %s", c.after("--nodegroup-name"), c.after("--cluster-name"), c.after("--kubernetes-version"), c.after("--release-version"))
	return reply(fields{"update": fields{"id": "u"}})
}

func (a *account) describeNodeGroupUpdate(call) answer {
	status := a.updateStatuses[0]
	a.updateStatuses = a.updateStatuses[1:]
	return reply(fields{"update": fields{"status": status, "errors": []fields{{"errorMessage": "a pod stays"}}}})
}

const oldRelease, newRelease = "1.35.2-20260101", "1.35.9-20260801"

// managed adds a pool whose node group runs that release, and whose update ends so.
func managed(release, end string) step {
	return func(w *world) {
		running("pool-a")(w)
		output("pool-a", "NodegroupName", "g")(w)
		w.release, w.updateStatuses, w.ssm["/release"] = release, []string{"InProgress", end}, newRelease
		w.manifest.Images = append(w.manifest.Images, manifest.Image{Name: "al2023", Field: "release", SSMParameter: "/release", Stacks: []string{"dev-pool-a"}})
	}
}

func pinnedImage(value string) step { return func(w *world) { w.manifest.Images[0].Pinned = value } }

const groupUpdate = "update group g of dev to 1.35, " + newRelease

var nodeGroupRows = []row{
	{name: "a managed group keeps its release", given: steps{managed(oldRelease, "")}, then: steps{called("aws eks *", 0), called("aws ssm *", 0)}},
	{
		name: "--refresh-images updates a managed group, within its version", given: steps{managed(oldRelease, "Successful")}, args: "--refresh-images",
		writes: lines{groupUpdate}, stdout: "goes from release " + oldRelease + " to " + newRelease, then: steps{called("* describe-update *", 2)},
	},
	{name: "a group that is current", given: steps{managed(newRelease, "")}, args: "--refresh-images=dev-pool-a", stdout: "runs the current release"},
	{name: "a new group needs no refresh", given: steps{managed(oldRelease, ""), deployed("pool-a", gone)}, args: "--refresh-images", writes: lines{"create dev-pool-a"}},
	{
		name: "a group's update that fails", given: steps{managed(oldRelease, "Failed")}, args: "--refresh-images",
		status: 1, writes: lines{groupUpdate}, stderr: lines{"error: the node group of dev-pool-a was not updated: Failed: a pod stays"},
	},
	{name: "a group that cannot be read", given: steps{managed(oldRelease, ""), denied("aws eks *")}, args: "--refresh-images", status: 1, stderr: lines{denial, "error: cannot read the node group*"}},
	{name: "a plan only names the release", given: steps{managed(oldRelease, "")}, args: "plan --refresh-images", status: 3, writes: planned("pool-a"), stdout: "goes from release"},
	{
		name: "a pinned release is not refreshed", given: steps{managed(oldRelease, ""), pinnedImage(oldRelease)}, args: "--refresh-images",
		stderr: lines{"warning: dev-pool-a: its image is pinned to " + oldRelease + "*"},
	},
	{name: "nor is the user's own image", given: steps{running("network", "pool-a")}, args: "--refresh-images", stderr: lines{"warning: dev-pool-a has no image to refresh*"}},
}

// listed adds a pool whose image is in the manifest's list, and is ami-2 at present.
func listed(w *world) {
	running("pool-b")(w)
	w.ssm["/image"] = "ami-2"
	w.manifest.Images = append(w.manifest.Images, manifest.Image{Name: "al2023", Field: "id", SSMParameter: "/image", Stacks: []string{"dev-pool-b"}})
}

func prints(want string) step {
	return func(w *world) { w.holds("standard output", w.result.out, "tojson", want) }
}

var pinRows = []row{
	{
		name: "images prints the current ones, also over pins", given: steps{listed, pinnedImage("ami-1"), managed(oldRelease, ""), pinnedTo("999988887777")}, args: "images",
		then: steps{prints(`{"images":{"al2023":{"id":"ami-2","release":"` + newRelease + `"}}}`), called("aws cloudformation *", 0)},
	},
	{
		name: "images in a fleet", given: steps{listed, func(w *world) { w.manifest.FleetKey = "one" }}, args: "images",
		then: steps{prints(`{"clusters":{"one":{"images":{"al2023":{"id":"ami-2"}}}}}`)},
	},
	{name: "no images", args: "images", stderr: lines{"warning: there is nothing to pin*"}, then: steps{prints(`{"images":{}}`)}},
	{
		name: "images prints all or nothing", given: steps{listed, managed(oldRelease, ""), func(w *world) { w.ssm["/release"] = "ami-2" }}, args: "images",
		status: 1, stderr: lines{"error: no image is published for al2023 in us-west-2; set releaseVersion"}, then: steps{neverSays("ami")},
	},
	{name: "an old pin", given: steps{listed, pinnedImage("ami-1"), func(w *world) { w.imageDays["ami-1"] = 200 }}, stderr: lines{"warning: dev-pool-b: its image ami-1 is 200 days old*`deploy.sh images`"}},
}
