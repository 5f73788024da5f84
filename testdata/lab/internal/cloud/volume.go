package cloud

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/kac-project/kac/testdata/lab/internal/machine"
)

type attachment struct {
	device, volumeID string
	disk             *machine.Disk
}

// attach does as Nitro does: the kernel's name for a disk has nothing to do with the one that was asked for.
func (i *Instance) attach(a attachment) error {
	i.attachments = append(i.attachments, a)
	return i.Attach(a.disk, fmt.Sprintf("nvme%dn1", len(i.attachments)), "nvme-Amazon_Elastic_Block_Store_"+strings.Replace(a.volumeID, "-", "", 1))
}

type blockDevice struct {
	DeviceName string
	Ebs        struct{ VolumeSize int64 }
}

// attachNew gives an instance the volumes of its launch template. The first is the root, which is no disk in the lab.
func (c *Cloud) attachNew(i *Instance, devices []blockDevice) error {
	for _, device := range devices[min(1, len(devices)):] {
		disk, err := c.host.NewDisk(device.Ebs.VolumeSize << 30)
		if err != nil {
			return err
		}
		if err := i.attach(attachment{device.DeviceName, "vol-" + randomHex(17), disk}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cloud) attachVolume(caller *Instance, form url.Values) *fault {
	volume := c.resources[form.Get("VolumeId")]
	target := c.findInstance(func(i *Instance) bool { return i.ID == form.Get("InstanceId") })
	if volume == nil || volume.kind != volumeType || target == nil || form.Get("Device") == "" {
		return newFault(http.StatusBadRequest, "InvalidParameterValue", "no such volume, instance or device in %v", form)
	}
	for arn, tags := range map[string]map[string]string{c.arn("ec2", "volume/"+volume.id): volume.tags(), c.arn("ec2", "instance/"+target.ID): target.tags} {
		keys := map[string]string{}
		for key, value := range tags {
			keys["ec2:ResourceTag/"+key], keys["aws:ResourceTag/"+key] = value, value
		}
		if f := c.authorize(caller, "ec2:AttachVolume", arn, keys); f != nil {
			f.Code = "UnauthorizedOperation"
			return f
		}
	}
	switch {
	case volume.attachedTo != nil:
		return newFault(http.StatusBadRequest, "VolumeInUse", "%s is already attached to an instance", volume.id)
	case read[struct{ AvailabilityZone string }](volume).AvailabilityZone != target.Zone:
		return newFault(http.StatusBadRequest, "InvalidVolume.ZoneMismatch", "%s is not in %s", volume.id, target.Zone)
	}
	if err := target.attach(attachment{form.Get("Device"), volume.id, volume.disk}); err != nil {
		return newFault(http.StatusInternalServerError, "InternalError", "%v", err)
	}
	volume.attachedTo = target
	return nil
}

// describeVolumes finds a volume by where it is attached.
func (c *Cloud) describeVolumes(caller *Instance, form url.Values) ([]byte, *fault) {
	if f := c.authorize(caller, "ec2:DescribeVolumes", "*", nil); f != nil {
		return nil, f
	}
	filters := map[string]string{}
	for n := 1; form.Has(fmt.Sprintf("Filter.%d.Name", n)); n++ {
		filters[form.Get(fmt.Sprintf("Filter.%d.Name", n))] = form.Get(fmt.Sprintf("Filter.%d.Value.1", n))
	}
	items := ""
	if i := c.findInstance(func(i *Instance) bool { return i.ID == filters["attachment.instance-id"] }); i != nil {
		for _, a := range i.attachments {
			if a.device == filters["attachment.device"] {
				items += "<item><volumeId>" + a.volumeID + "</volumeId></item>"
			}
		}
	}
	return []byte("<DescribeVolumesResponse><volumeSet>" + items + "</volumeSet></DescribeVolumesResponse>"), nil
}

// LoseVolume terminates an instance and blanks its volumes.
func (c *Cloud) LoseVolume(i *Instance) error {
	c.mu.Lock()
	volumes := slices.DeleteFunc(c.ofType(volumeType), func(v *resource) bool { return v.attachedTo != i })
	c.mu.Unlock()
	if len(volumes) == 0 {
		return fmt.Errorf("%s has no volume", i.Name)
	}
	i.PullPlug()
	c.Terminate(i)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, volume := range volumes {
		blank, err := c.host.NewDisk(read[struct{ Size int64 }](volume).Size << 30)
		if err := errors.Join(err, volume.disk.Close()); err != nil {
			return err
		}
		volume.disk = blank
	}
	return nil
}
