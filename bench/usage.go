package bench

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"

	"github.com/prometheus/procfs"
)

// findProcesses returns the id of the process that listens at each address. It leaves out those that
// /proc does not show, which is all of them outside Linux.
func findProcesses(addrs map[string]string) map[string][]int {
	found := map[string][]int{}
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return found
	}
	v4, _ := fs.NetTCP()  //nolint:staticcheck // It is deprecated for being slow, and runs once.
	v6, _ := fs.NetTCP6() //nolint:staticcheck // It is deprecated for being slow, and runs once.
	const listening = 0x0A
	names := map[string]string{}
	for _, socket := range slices.Concat(v4, v6) {
		for name, addr := range addrs {
			if _, port, _ := net.SplitHostPort(addr); socket.St == listening && port == strconv.FormatUint(socket.LocalPort, 10) {
				names[fmt.Sprintf("socket:[%d]", socket.Inode)] = name
			}
		}
	}
	processes, _ := fs.AllProcs()
	for _, process := range processes {
		files, _ := process.FileDescriptorTargets()
		for _, file := range files {
			if name, ok := names[file]; ok {
				found[name] = []int{process.PID}
			}
		}
	}
	return found
}

// meterCPU starts counting. Its result returns the CPU seconds that the site's servers, the generator
// and each service have used since.
func (s *site) meterCPU() func() figures {
	read := func() figures {
		used := figures{}
		add := func(name string, pids ...int) {
			for _, pid := range pids {
				process, err := procfs.NewProc(pid)
				if err != nil {
					continue
				}
				if stat, err := process.Stat(); err == nil {
					used["cpuSeconds."+name] += stat.CPUTime()
				}
			}
		}
		add("generator", os.Getpid())
		for _, process := range s.servers {
			add("server", process.PID)
		}
		for name, pids := range s.bench.pids {
			add(name, pids...)
		}
		return used
	}
	before := read()
	return func() figures {
		used := read()
		for name := range used {
			used[name] -= before[name]
		}
		return used
	}
}

// residentMegabytes returns how much of the process is resident now, and the most that ever was.
func residentMegabytes(pid int) (now, peak float64, err error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, 0, err
	}
	status, err := process.NewStatus()
	return float64(status.VmRSS) / 1e6, float64(status.VmHWM) / 1e6, err
}
