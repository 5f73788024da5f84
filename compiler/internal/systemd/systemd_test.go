package systemd

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/diag"
)

// sample is a machine's units and a part of each fault that they have. The judge gives the same units to systemd.
type sample struct {
	// units holds paths below the units' folder, each followed by its text, in which ¶ ends a line. A unit with + in front is enabled.
	units  []string
	faults []string
}

func units(pairs ...string) sample { return sample{units: pairs} }

func (s sample) gives(faults ...string) sample { return sample{s.units, faults} }

func service(lines string) sample { return units("a.service", "[Service]¶"+lines) }

func timer(lines string) sample {
	return units("+a.timer", "[Timer]¶"+lines+wanted, "a.service", runs)
}

func socket(lines, service string) sample {
	return units("+a.socket", "[Socket]¶"+lines+wanted, service, runs)
}

const (
	start  = "ExecStart=/bin/true¶"
	runs   = "[Service]¶" + start
	wanted = "¶[Install]¶WantedBy=multi-user.target"
	tmpfs  = "[Mount]¶What=tmpfs¶Type=tmpfs¶"

	noStart = "error: systemd refuses a.service: it has no ExecStart="
	noTime  = "error: systemd refuses a.timer: it has no time"
)

var samples = []sample{
	// How files are read.
	units("a.service", "\ufeff[Service]\r¶ExecStart = /bin/echo a \\\r¶# between¶  b\r¶; more¶X-Mine=1¶[X-Mine]¶A=1"),
	units("a.service", "[service]¶"+start).gives("warning: line 1: systemd ignores [service]", noStart),
	units("a.service", "Description=a¶"+runs).gives("warning: line 1: systemd ignores what stands before"),
	units("a.service", "[Service] # a¶"+start).gives("error: line 1: a section's name stands alone"),
	units("a.service", runs+"[Timer]¶OnBootSec=1").gives("warning: line 3: systemd ignores [Timer] in a service unit"),
	service("ExecStrat=/bin/true").gives("warning: line 2: kac knows no ExecStrat=", noStart),
	service(start + "After=b.service").gives("warning: line 3: systemd ignores After= in [Service]"),
	service(start + "StartLimitIntervalSec=0").gives("warning: line 3: systemd ignores StartLimitIntervalSec= in [Service]"),
	service(start + "--verbose").gives("warning: line 3: systemd ignores a line without ="),

	// Values.
	service(start + "RestartSec=1min 30s¶TimeoutStartSec=infinity¶TimeoutStopSec=.5¶WatchdogSec=2 h¶RemainAfterExit=On¶StartLimitBurst=3"),
	service(start + `Environment="A=b c" D='e f' G=¶EnvironmentFile=-/etc/a¶WorkingDirectory=~¶Environment=¶Restart=always`),
	service(start + "Restart=").gives("warning: line 3: systemd ignores Restart=,"),
	service(start + "RestartSec=5secs").gives("warning: line 3: systemd ignores RestartSec=5secs"),
	service(start + "Restart=always # a").gives("warning: line 3: systemd ignores Restart=always # a"),
	service(start + "Restart=yes").gives("warning: line 3: systemd ignores Restart=yes"),
	service(start + "Type=one-shot").gives("warning: line 3: systemd ignores Type=one-shot"),
	service(start + "RemainAfterExit=always").gives("warning: line 3: systemd ignores RemainAfterExit=always"),
	service(start + "StartLimitBurst=many").gives("warning: line 3: systemd ignores StartLimitBurst=many"),
	service(start + "Environment=A=b c").gives(`warning: line 3: systemd ignores "c" in Environment=`),
	service(start + "EnvironmentFile=etc/a").gives("warning: line 3: systemd ignores EnvironmentFile=etc/a"),
	service(start + "WorkingDirectory=var").gives("error: line 3: WorkingDirectory= takes an absolute path"),
	units("a.service", "[Unit]¶ConditionPathExists=|!/etc/a¶After=b@%i.service dev-a\\x2db.device¶"+runs),
	units("a.service", "[Unit]¶After=docker¶"+runs).gives(`warning: line 2: systemd ignores "docker" in After=`),
	units("a.service", "[Unit]¶After=b.service,c.service¶"+runs).gives(`warning: line 2: systemd ignores "b.service,c.service"`),

	// Command lines.
	service(`ExecStart=-+/bin/sh -c 'a | b; c > "d" && date +%%F' %n 100% \; ";"`),
	service("ExecStart=true"),
	service("ExecStart=./a").gives(`error: line 2: "./a" is neither a program's name nor its absolute path`),
	service("ExecStart=${BIN}/a").gives(`error: line 2: "${BIN}/a" is neither`),
	service(start + "ExecStartPre=-bin/a").gives(`warning: line 3: "bin/a" is neither`),
	service("ExecStart=/bin/echo 'a").gives("error: line 2: a quote is never closed"),
	service("ExecStart=/bin/date +%F").gives("error: line 2: %F is no specifier (write %%F for the text)"),

	// Services.
	service("Type=oneshot¶Restart=on-failure¶" + start + start),
	service("RemainAfterExit=yes¶ExecStop=/bin/true"),
	units("a.service", "[Unit]¶SuccessAction=reboot"),
	service("ExecStop=/bin/true").gives(noStart),
	service("Type=simple¶RemainAfterExit=yes¶ExecStop=/bin/true").gives(noStart),
	service(start + start).gives("error: line 3: systemd refuses a.service: it has a second ExecStart="),
	service("ExecStart=/bin/true ; /bin/true").gives("error: line 2: systemd refuses a.service: it has a second ExecStart="),
	service(start + "Type=oneshot¶Restart=always").gives("error: line 4: systemd refuses a.service: Type=oneshot cannot have Restart=always"),
	service(start + "Type=dbus").gives("error: line 3: systemd refuses a.service: Type=dbus needs BusName="),

	// Drop-ins.
	units("a.service", runs, "a.service.d/1.conf", "[Service]¶ExecStart=¶"+start),
	units("a.service", runs, "a.service.d/1.conf", "[Service]¶ExecStart=", "a.service.d/2.conf", runs),
	units("a.service", runs, "a.service.d/1.conf", runs+"Type=oneshot"),
	units("a@.service", "[Service]¶User=root", "a@b.service.d/1.conf", runs),
	units("a.service", runs, "a.service.d/1.conf", runs).gives("error: line 2: systemd refuses a.service: it has a second"),
	units("a.service", runs, "a.service.d/1.conf", runs, "a.service.d/2.conf", "[Service]¶ExecStart=").gives(noStart),
	units("a@.service", runs, "a@b.service.d/1.conf", runs).gives("error: line 2: systemd refuses a@b.service: it has a second"),
	units("a-b.service", runs+"Type=oneshot", "a-.service.d/1.conf", "[Service]¶Restart=always").gives("error: line 2: systemd refuses a-b.service: Type=oneshot"),
	units("a.service", runs+"Type=oneshot", "service.d/1.conf", "[Service]¶Restart=always", "a.service.d/1.conf", "[Service]¶Restart=no"),

	// Mounts, swap and slices.
	units("var-a.mount", tmpfs),
	units(`var-a\x2db-.c\x20d.mount`, tmpfs+"Where=/var//a-b/.c d/"),
	units("a.mount", tmpfs+"Where=/var/a").gives("error: line 4: systemd refuses a.mount: a unit for /var/a must be named var-a.mount"),
	units("var-a-b.mount", tmpfs+"Where=/var/a-b").gives(`error: line 4: systemd refuses var-a-b.mount: a unit for /var/a-b must be named var-a\x2db.mount`),
	units("var-a.mount", "[Mount]¶Where=/var/a").gives("error: systemd refuses var-a.mount: it has no What="),
	units("var-a.mount", tmpfs+"Where=var/a").gives("warning: line 4: systemd ignores Where=var/a"),
	units("dev-shm.mount", tmpfs+"Where=/dev/shm").gives("error: line 4: systemd refuses dev-shm.mount: it mounts /dev/shm itself"),
	units("+var-a.automount", "[Automount]¶Where=/var/a"+wanted, "var-a.mount", tmpfs+wanted),
	units("+a.automount", "[Automount]¶Where=/var/a"+wanted, "a.mount", tmpfs).gives("error: line 2: systemd refuses a.automount: a unit for /var/a must be named var-a.automount"),
	units("var-swap.swap", "[Swap]¶What=/var/swap"),
	units("a.swap", "[Swap]¶What=/var/swap").gives("error: line 2: systemd refuses a.swap: a unit for /var/swap must be named var-swap.swap"),
	units("a@b.mount", tmpfs).gives("error: systemd refuses a@b.mount: a mount unit cannot be a template"),
	units("a-b.slice", "[Slice]¶MemoryMax=1G"),
	units("a--b.slice", "[Slice]¶MemoryMax=1G").gives("error: systemd refuses a--b.slice: each dash"),

	// Timers, paths and sockets.
	timer("OnCalendar=daily¶OnCalendar=Mon..Fri 03:00¶OnCalendar=*:0/15¶OnCalendar=Sat,Sun *-*-1..7 18:00:00 UTC¶OnCalendar=*-02~03¶OnCalendar=weekly UTC"),
	timer("OnCalendar=Monday¶OnCalendar=mon, 12:00¶OnCalendar=2030-01-01¶OnCalendar=*-*-* 0,12:00:00.5¶OnCalendar=Thu-Sat 8..17:*¶OnCalendar=@1900000000"),
	timer("OnClockChange=yes"),
	timer("Persistent=true").gives(noTime),
	timer("OnCalendar=daily¶OnBootSec=").gives(noTime),
	timer("OnCalendar=0 3 * * *").gives("warning: line 2: systemd ignores OnCalendar=", noTime),
	timer("OnCalendar=@daily").gives("warning: line 2: systemd ignores OnCalendar=", noTime),
	timer("OnCalendar=*:*/5").gives("warning: line 2: systemd ignores OnCalendar=", noTime),
	timer("OnCalendar=5min").gives("warning: line 2: systemd ignores OnCalendar=", noTime),
	timer("OnCalendar=*-*-* 24:00").gives("warning: line 2: systemd ignores OnCalendar=", noTime),
	timer("OnBootSec=daily").gives("warning: line 2: systemd ignores OnBootSec=", noTime),
	units("+a.path", "[Path]¶PathChanged=/etc/a"+wanted, "a.service", runs),
	units("+a.path", "[Path]¶Unit=a.service"+wanted, "a.service", runs).gives("error: systemd refuses a.path: it has no path"),
	socket("ListenStream=8080", "a.service"),
	socket("ListenStream=8080¶Accept=yes", "a@.service"),
	socket("Accept=no", "a.service").gives("error: systemd refuses a.socket: it has no ListenStream="),
	socket("ListenDatagram=8080¶Accept=yes", "a@.service").gives("error: line 3: systemd refuses a.socket: Accept=yes is only for"),
	socket("ListenStream=8080¶Accept=yes¶Service=a.service", "a.service").gives("error: line 4: systemd refuses a.socket: Accept=yes cannot have Service="),

	// What is enabled.
	units("+a.service", runs+wanted),
	units("+a.service", runs, "a.service.d/1.conf", wanted),
	units("+a.service", runs+"[Install]¶Alias=b.service"),
	units("a@.service", runs+wanted, "+a@b.service", ""),
	units("+a@.service", runs+wanted+"¶DefaultInstance=b"),
	units("+a@.service", runs+"[Install]¶WantedBy=b@.target"),
	units("+a@.service", runs+wanted).gives("error: a@.service is a template without an instance"),
	units("+a@.service", runs+wanted, "+a@b.service", "").gives("warning: a@.service is a template without an instance or a DefaultInstance=, so enabling it does nothing"),
	units("a@.service", runs, "+a@b.service", "").gives("error: the unit has no [Install] section"),
	units("+a.service", runs+"[Install]").gives("error: the unit has no [Install] section with a WantedBy="),
	units("+a.service", runs+"[Install]¶WantedBy=multi-user").gives(`warning: line 4: systemd ignores "multi-user"`, "error: the unit's [Install] section names no target"),
	units("+a.service", runs+"[Install]", "+a.timer", "[Timer]¶OnBootSec=1"+wanted).gives("warning: the unit has no [Install] section with a WantedBy=, so enabling it does nothing"),
	units("+a.service", runs+"[Install]¶Alias=b.socket").gives("warning: line 4: systemd makes no alias b.socket"),

	// Order.
	units("a.service", "[Unit]¶Wants=b.service¶After=b.service¶"+runs, "b.service", "[Unit]¶Before=a.service¶"+runs),
	units("a.service", "[Unit]¶DefaultDependencies=no¶Before=sysinit.target¶"+runs),
	units("a.service", "[Unit]¶Before=sysinit.target¶"+runs).gives("warning: line 2: systemd drops one of the units that wait for each other"),
	units("a.service", "[Unit]¶Wants=b.service¶After=b.service¶"+runs, "b.service", "[Unit]¶After=a.service¶"+runs).
		gives("warning: line 3: systemd drops one of the units that wait for each other: a.service after b.service after a.service"),
}

// unjudged holds what systemd loads and enables without a word, and what goes wrong only on a machine.
var unjudged = []sample{
	service("ExecStart=/bin/echo a > /etc/b").gives(`warning: line 2: systemd runs no shell, so /bin/echo gets ">"`),
	service("ExecStart=/bin/sh -c 'echo $(date +%Y-%m-%d)'").gives("warning: line 2: systemd fills in its own specifiers"),
	units("+a.service", "[Service]¶ExecStart=$BIN a"+wanted).gives("error: line 2: systemd cannot run $BIN"),
	units("a.service.d/1.conf", runs).gives("warning: line 2: this adds a second ExecStart="),
	units("a.service.d/1.conf", "[Service]¶ExecStart=¶"+start),
	units("a.service", runs+wanted).gives("warning: a.service has an [Install] section and is not enabled"),
	units("a.service", runs+wanted, "+b.service", "[Unit]¶Wants=a.service¶"+runs+wanted),
	units("a@.service", runs+wanted).gives("warning: a@.service is a template, and no instance"),
	units("a.timer", "[Timer]¶OnBootSec=1", "a.service", runs).gives("warning: a.timer has no [Install] section"),
	units("+a.timer", "[Timer]¶OnBootSec=1"+wanted, "b.service", runs).gives("warning: a.timer starts a.service, and fails unless"),
	socket("ListenStream=8080¶Accept=yes", "a.service").gives("warning: a.socket starts a@.service"),
	units("+a.service", runs+"[Install]¶WantedBy=multiuser.target").gives("warning: line 4: there is no multiuser.target"),
}

func (s sample) check() diag.List {
	m := &Machine{Units: map[string]*Unit{}, EnablesEarly: true, MountFault: func(string) string { return "" }}
	for i := 0; i < len(s.units); i += 2 {
		path, enabled := strings.CutPrefix(s.units[i], "+")
		file := &File{At: diag.At(path), Text: strings.ReplaceAll(s.units[i+1], "¶", "\n")}
		name, dropin, _ := strings.Cut(path, ".d/")
		u := m.Unit(name)
		if dropin != "" {
			u.Dropins[dropin] = file
		} else if file.Text != "" {
			u.File = file
		}
		if enabled {
			u.Enabled, u.EnabledAt = new(true), diag.At(name, "enabled")
		}
	}
	var faults diag.List
	m.Check(&faults)
	return faults
}

func TestSamples(t *testing.T) {
	for _, s := range append(unjudged, samples...) {
		var got []string
		for _, d := range s.check() {
			got = append(got, fmt.Sprintf("%s: %s", d.Severity, d.Message))
		}
		sound := len(got) == len(s.faults)
		for i := 0; sound && i < len(got); i++ {
			sound = strings.HasPrefix(got[i], s.faults[i])
		}
		if !sound {
			t.Errorf("%q\n got %q\nwant %q", s.units, got, s.faults)
		}
	}
}

func FuzzUnit(f *testing.F) {
	kinds := []string{"service", "timer", "socket", "mount", "automount", "path", "swap", "slice", "target"}
	for _, s := range samples {
		if kind := slices.Index(kinds, strings.TrimPrefix(path.Ext(s.units[0]), ".")); kind >= 0 {
			f.Add(uint8(kind), s.units[1], "")
		}
	}
	f.Add(uint8(0), runs, "[Service]¶ExecStart=")
	f.Fuzz(func(t *testing.T, kind uint8, text, dropin string) {
		name := "a." + kinds[int(kind)%len(kinds)]
		for _, d := range units("+"+name, text, name+".d/1.conf", dropin).check() {
			if d.Message == "" || len(d.Path) == 0 {
				t.Errorf("a fault has no words or no place: %+v", d)
			}
		}
	})
}
