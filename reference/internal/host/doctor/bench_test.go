package doctor_test

import (
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/reference/internal/host/boundary/manager"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/doctor"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
)

// BenchmarkChecksBeforeAPTY measures HD6 and HD11 through real helpers, without
// the call to the agent. The target is 20 ms. Each user has two working
// directories, and 5,000 files in each .git and in ~/.claude.
func BenchmarkChecksBeforeAPTY(b *testing.B) {
	if os.Getenv("USER") == layout.ServiceUser {
		measureChecks(b)
		return
	}
	for _, count := range []int{2, 10} {
		b.Run(fmt.Sprint(count, " users"), func(b *testing.B) {
			h := populatedHost(b, count)
			output, code := h.As(layout.ServiceUser, "/opt/bench -test.run=none -test.bench=ChecksBeforeAPTY -test.benchtime=300x")
			before, _, found := strings.Cut(output, " ns/op")
			if code != 0 || !found {
				b.Fatal(output)
			}
			ns, _ := strconv.ParseFloat(before[strings.LastIndexAny(before, " \t")+1:], 64)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ns/1e6, "ms/run")
		})
	}
}

func populatedHost(b *testing.B, count int) *sandbox.Host {
	var users []string
	var workdirs string
	for i := range count {
		users = append(users, fmt.Sprint("user", i))
		workdirs += fmt.Sprintf("claude_workdirs.user%d = [{label='a', path='/home/user%[1]d/a'}, {label='b', path='/home/user%[1]d/b'}]\n", i)
	}
	h := sandbox.NewHost(b, "", users...)
	for _, user := range users {
		h.As(user, `umask 077; for d in ~/a/.git ~/b/.git ~/.claude; do mkdir -p $d/objects; cd $d; touch $(seq 20); cd objects; touch $(seq 5000); done`)
	}
	h.Configure(users, workdirs)
	h.Supervise()
	self, _ := os.Executable()
	h.Put(self, "/opt/bench")
	return h
}

// measureChecks runs inside the sandbox, in place of the service.
func measureChecks(b *testing.B) {
	c, err := config.Load(config.DefaultPath)
	if err != nil {
		b.Fatal(err)
	}
	pool := helper.NewPool(manager.Client{}, slog.Default())
	defer pool.Close()
	d := &doctor.Doctor{Config: c, ConfigPath: config.DefaultPath, Program: layout.Program, Helpers: pool}
	situation := machine.Situation{LLMCredentials: protocol.LLMOrganization}
	v := d.Full(b.Context(), situation)
	for report, _ := doctor.Decode(v.Local); report.Unfinished(); report, _ = doctor.Decode(v.Local) {
		v = d.Quick(b.Context(), situation)
	}
	for b.Loop() {
		v = d.Quick(b.Context(), situation)
	}
	if report, _ := doctor.Decode(v.Local); !report.OK || len(v.SessionUsers[0].Workdirs) != 2 {
		b.Fatalf("%s", v.Local)
	}
}
