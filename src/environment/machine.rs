//! The host: its kernel, its processor and its memory.

use super::system::{entries, name, number, read};
use super::{Facts, System, known};

/// The share of a run's timed blocks that had their core to themselves.
pub const UNDISTURBED_KEY: &str = "reading.undisturbed";
/// The mean clock of the processor while it was timed.
pub const CLOCK_KEY: &str = "reading.processor_clock";
/// The fewest cycles in which the run itself saw a turn of the loop that watches its cores.
pub const LOOP_KEY: &str = "reading.loop_cycles";

pub fn facts(system: &System) -> Facts {
    let chosen = |file| Some(system.read(file)?.split_once('[')?.1.split_once(']')?.0.to_owned());
    known([
        ("os.kernel", system.read("proc/sys/kernel/osrelease")),
        ("os.iommu", iommu(system)),
        ("os.pcie_aspm", chosen("sys/module/pcie_aspm/parameters/policy")),
        ("os.pcie_aspm_option", kernel_option(system, "pcie_aspm")),
        ("os.numa_balancing", system.read("proc/sys/kernel/numa_balancing")),
        ("os.huge_pages", chosen("sys/kernel/mm/transparent_hugepage/enabled")),
        ("os.virtual", is_virtual(system).map(|yes| if yes { "yes" } else { "no" }.into())),
        ("cpu.model", system.field("proc/cpuinfo", "model name")),
        ("cpu.governor", system.read("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor")),
    ])
}

pub fn host_name() -> Option<String> {
    Some(rustix::system::uname().nodename().to_string_lossy().into_owned())
        .filter(|name| !name.is_empty())
}

/// Identifies the running kernel. Unlike the host name, it is the same inside a container.
pub fn boot_id(system: &System) -> Option<String> {
    system.read("proc/sys/kernel/random/boot_id")
}

pub fn is_virtual(system: &System) -> Option<bool> {
    Some(system.field("proc/cpuinfo", "flags")?.split(' ').any(|flag| flag == "hypervisor"))
}

/// Whether this is WSL2. Its GPUs are all behind one device file, and none is on the PCI bus.
pub fn is_wsl(system: &System) -> bool {
    system.path("dev/dxg").exists()
}

fn kernel_option(system: &System, option: &str) -> Option<String> {
    let line = system.read("proc/cmdline")?;
    line.split(' ')
        .rev()
        .find_map(|word| Some(word.strip_prefix(option)?.strip_prefix('=')?.into()))
}

/// `off`, `passthrough` or `translated`. The kernel's default decides where no option does.
fn iommu(system: &System) -> Option<String> {
    let folder = system.path("sys/kernel/iommu_groups");
    let groups = entries(&folder);
    if groups.is_empty() {
        return folder.is_dir().then(|| "off".into());
    }
    let passes = match groups.iter().find_map(|group| read(&group.join("type"))) {
        Some(kind) => kind == "identity",
        None => kernel_option(system, "iommu")? == "pt",
    };
    Some(if passes { "passthrough" } else { "translated" }.into())
}

/// The bytes that can be allocated before the kernel starts to kill processes.
pub fn available_memory(system: &System) -> Option<f64> {
    let kib: f64 = system.field("proc/meminfo", "MemAvailable")?.split(' ').next()?.parse().ok()?;
    let groups = system.read("proc/self/cgroup").unwrap_or_default();
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let own = system.path("sys/fs/cgroup").join(own);
    let left = own.ancestors().take_while(|folder| name(folder) != "fs").filter_map(|group| {
        let stat = read(&group.join("memory.stat"))?;
        let used: f64 = stat.lines().find_map(|line| line.strip_prefix("anon "))?.parse().ok()?;
        Some(number(&group.join("memory.max"))? - used)
    });
    Some(left.fold(kib * 1024.0, f64::min))
}
