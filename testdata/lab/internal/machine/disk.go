package machine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Disk is a loop device. The kernel frees it when the lab ends.
type Disk struct {
	backing, device *os.File
	number          uint64
}

// NewDisk makes a blank disk, which takes memory only as it fills.
func (h *Host) NewDisk(bytes int64) (*Disk, error) {
	backing, err := os.CreateTemp(h.box.Scratch, "disk-")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(backing.Truncate(bytes), os.Remove(backing.Name())); err != nil {
		return nil, err
	}
	control, err := os.Open("/dev/loop-control")
	if err != nil {
		return nil, err
	}
	defer func() { _ = control.Close() }()
	for {
		free, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
		if err != nil {
			return nil, err
		}
		device, err := os.OpenFile(fmt.Sprintf("/dev/loop%d", free), os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		err = unix.IoctlLoopConfigure(int(device.Fd()), &unix.LoopConfig{Fd: uint32(backing.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}})
		if errors.Is(err, unix.EBUSY) { // someone else took it first
			_ = device.Close()
			continue
		}
		var stat unix.Stat_t
		if err := errors.Join(err, unix.Fstat(int(device.Fd()), &stat)); err != nil {
			return nil, err
		}
		return &Disk{backing: backing, device: device, number: stat.Rdev}, nil
	}
}

// Close frees the disk, once no machine has it mounted.
func (d *Disk) Close() error { return errors.Join(d.device.Close(), d.backing.Close()) }

// Attach makes the disk appear under /dev, as name and as a link in disk/by-id. It is still there after a reboot.
func (m *Machine) Attach(d *Disk, name, id string) error {
	if err := unix.Mknod(filepath.Join(m.dir, "dev", name), unix.S_IFBLK|0o660, int(d.number)); err != nil {
		return err
	}
	return os.Symlink("../../"+name, filepath.Join(m.dir, "dev/disk/by-id", id))
}
