//! Tests on sysfs trees that are built here, each in the shape of a real machine.

use std::fs;
use std::os::unix::fs::symlink;

use super::affinity::Placement;
use super::*;
use crate::bundle::FlagKind;

const GPU: &str = "0000:03:00.0";
const NODES: &str = "sys/class/kfd/kfd/topology/nodes";

/// A vendor, then the speed and lanes now, then at most.
type Port = (&'static str, (u32, u32), (u32, u32));
const OWN_SWITCH: Port = ("0x1002", (32, 16), (32, 16));

struct SysfsFixture(tempfile::TempDir);

impl SysfsFixture {
    /// A GPU below `ports`, which go from the root port down to the GPU itself.
    fn new(ports: &[Port]) -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        let mut folder = "sys/devices/pci0000:00".to_owned();
        for (index, &(vendor, now, most)) in ports.iter().enumerate() {
            folder += &format!("/0000:{:02x}:00.0", index + 4 - ports.len());
            tree.write(&format!("{folder}/vendor"), vendor);
            for (which, (speed, lanes)) in [("current", now), ("max", most)] {
                tree.write(
                    &format!("{folder}/{which}_link_speed"),
                    &format!("{speed}.0 GT/s PCIe"),
                );
                tree.write(&format!("{folder}/{which}_link_width"), &lanes.to_string());
            }
        }
        let devices = tree.0.path().join("sys/bus/pci/devices");
        fs::create_dir_all(&devices).unwrap();
        symlink(tree.0.path().join(folder), devices.join(GPU)).unwrap();
        tree.gpu_file("class", "0x120000");
        tree.write("proc/cpuinfo", "model name\t: EPYC 9654\nflags\t\t: fpu sse2");
        tree
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{text}\n")).unwrap();
    }

    fn gpu_file(&self, name: &str, text: &str) {
        self.write(&format!("sys/bus/pci/devices/{GPU}/{name}"), text);
    }

    fn system(&self) -> System {
        System::at(self.0.path())
    }

    fn card(&self) -> Card {
        Card::new(&self.system(), Vendor::Amd, GPU)
    }

    /// Adds the GPU to the compute driver's topology as node 1. Node 0 is the processor.
    fn add_compute_node(&self, gfx_target_version: u32) {
        self.write(&format!("{NODES}/0/properties"), "cpu_cores_count 64");
        let properties =
            format!("cpu_cores_count 0\ngfx_target_version {gfx_target_version}\nlocation_id 768");
        self.write(&format!("{NODES}/1/properties"), &properties);
    }

    fn link_warning(&self, under_load: Option<Rate>) -> String {
        advice::on_link(&self.card().link().unwrap(), under_load).unwrap_or_default()
    }
}

#[test]
fn a_card_with_its_own_switch_gets_the_slot_s_rate() {
    let slot = [("0x1022", (16, 8), (16, 8)), ("0x1002", (16, 8), (32, 16))];
    let tree = SysfsFixture::new(&[slot[0], slot[1], OWN_SWITCH, OWN_SWITCH]);
    let facts = tree.card().link().unwrap().facts();
    assert_eq!((&*facts["link.speed"], &*facts["link.width"]), ("16 GT/s", "x8"));
    assert_eq!((&*facts["link.max_speed"], &*facts["link.max_width"]), ("32 GT/s", "x16"));
    assert_eq!(facts["link.hops"], "32 GT/s x16, 32 GT/s x16, 16 GT/s x8, 16 GT/s x8");
    assert!(
        tree.link_warning(None).contains("limits the link to 16 GT/s x8 of the GPU's 32 GT/s x16")
    );
}

#[test]
fn a_card_that_has_only_eight_lanes_is_not_called_narrowed() {
    let (slot, edge) = (("0x1022", (16, 8), (32, 16)), ("0x1002", (16, 8), (16, 8)));
    let inner = ("0x1002", (16, 16), (16, 16));
    let tree = SysfsFixture::new(&[slot, edge, inner, inner]);
    assert_eq!(tree.card().link().unwrap().facts()["link.width"], "x8");
    assert_eq!(tree.link_warning(None), "");
}

#[test]
fn an_idle_link_is_not_called_narrowed() {
    let tree = SysfsFixture::new(&[("0x1022", (5, 16), (32, 16)), ("0x1002", (5, 16), (32, 16))]);
    let link = tree.card().link().unwrap();
    assert_eq!((link.slowest(true).speed, link.slowest(false).speed), (5.0, 32.0));
    assert_eq!(tree.link_warning(None), "");
}

#[test]
fn missing_lanes_count_only_under_load() {
    let tree = SysfsFixture::new(&[("0x1022", (16, 2), (16, 16)), ("0x1002", (16, 2), (16, 16))]);
    let link = tree.card().link().unwrap();
    assert!(link.has_unused_lanes());
    assert_eq!(link.slowest(false).to_string(), "16 GT/s x16");
    assert_eq!(tree.link_warning(None), "");
    assert_eq!(tree.link_warning(Rate::of_generation(4, 16)), "");
    let warning = tree.link_warning(Rate::from_facts(&link.facts()));
    assert!(warning.contains("narrowed to 16 GT/s x2 of a possible 16 GT/s x16: reseat"));
}

#[test]
fn only_xgmi_to_the_processor_replaces_the_pcie_link() {
    let tree = SysfsFixture::new(&[OWN_SWITCH]);
    tree.add_compute_node(90010);
    tree.write(&format!("{NODES}/2/properties"), "cpu_cores_count 0");
    tree.write(&format!("{NODES}/1/io_links/0/properties"), "type 2\nnode_to 0");
    tree.write(&format!("{NODES}/1/io_links/1/properties"), "type 11\nnode_to 2");
    assert!(tree.card().link().is_some());
    tree.write(&format!("{NODES}/1/io_links/0/properties"), "type 11\nnode_to 0");
    assert!(tree.card().link().is_none());
    assert!(tree.card().has_whole_memory_bus());
}

#[test]
fn an_apu_that_reports_a_link_is_known_by_its_architecture() {
    let tree = SysfsFixture::new(&[OWN_SWITCH]);
    tree.add_compute_node(110003);
    assert!(tree.card().link().is_none());
    assert!(!tree.card().has_whole_memory_bus());
}

#[test]
fn only_an_unpartitioned_mi300_has_the_whole_memory_bus() {
    let tree = SysfsFixture::new(&[OWN_SWITCH]);
    for (compute, memory, is_whole) in
        [("SPX", "NPS1", true), ("CPX", "NPS1", false), ("DPX", "NPS2", false)]
    {
        tree.gpu_file("current_compute_partition", compute);
        tree.gpu_file("current_memory_partition", memory);
        assert_eq!(tree.card().has_whole_memory_bus(), is_whole, "{compute}/{memory}");
    }
}

#[test]
fn a_virtual_machine_s_emulated_port_is_ignored() {
    let tree = SysfsFixture::new(&[("0x1b36", (2, 1), (2, 1)), OWN_SWITCH]);
    tree.write("proc/cpuinfo", "flags\t: fpu hypervisor sse2");
    assert_eq!(tree.card().link().unwrap().facts()["link.hops"], "32 GT/s x16");
    assert_eq!(machine::facts(&tree.system())["os.virtual"], "yes");
}

#[test]
fn an_apu_has_no_link_and_unknown_values_are_left_out() {
    let tree = SysfsFixture::new(&[("0x1002", (16, 255), (16, 255))]);
    tree.gpu_file("numa_node", "-1");
    tree.gpu_file("pcie_replay_count", "18446744073709551615");
    tree.gpu_file("hwmon/hwmon2/power1_cap", "4294967295");
    assert!(tree.card().link().is_none());
    assert_eq!(tree.card().facts(), Facts::new());
    assert_eq!(Slot::all(&tree.system()).len(), 1);
}

#[test]
fn a_partition_of_an_mi300_reads_the_whole_card_s_files() {
    let tree = SysfsFixture::new(&[OWN_SWITCH]);
    for (file, text) in [
        ("device", "0x74a1"),
        ("current_compute_partition", "CPX"),
        ("current_memory_partition", "NPS4"),
        ("vbios_version", "113-M3000100-102"),
        ("fw_version/mec_fw_version", "0x000000a4"),
        ("fw_version/uvd_fw_version", "0x00000000"),
        ("aer_dev_correctable", "RxErr 2\nBadTLP 1\nTOTAL_ERR_COR 3"),
        ("hwmon/hwmon5/power1_cap", "750000000"),
        ("hwmon/hwmon5/power1_input", "749000000"),
        ("hwmon/hwmon5/temp2_input", "61000"),
    ] {
        tree.gpu_file(file, text);
    }
    let kfd = "sys/class/kfd/kfd";
    let properties = "gfx_target_version 90402\nlocation_id 773\ndomain 0";
    tree.write(&format!("{kfd}/topology/nodes/7/properties"), properties);
    tree.write(&format!("{kfd}/topology/nodes/7/gpu_id"), "4242");
    for (process, bytes) in [(10, "900000000"), (11, "80000000"), (12, "0")] {
        tree.write(&format!("{kfd}/proc/{process}/vram_4242"), bytes);
    }

    let card = Card::new(&tree.system(), Vendor::Amd, "0000:03:00.5");
    assert_eq!(card.partition().as_deref(), Some("CPX/NPS4"));
    assert!(!card.has_whole_memory_bus());
    assert_eq!(card.architecture().as_deref(), Some("gfx942"));
    let facts: Vec<String> = card.facts().iter().map(|(k, v)| format!("{k}={v}")).collect();
    let expected = "gpu.firmware.mec=0x000000a4 gpu.pci_id=1002:74a1 gpu.power_cap=750 W \
        gpu.vbios=113-M3000100-102 reading.pcie_errors_corrected=3 reading.power=749 W \
        reading.temperature=61 °C";
    assert_eq!(facts.join(" "), expected);
    let kinds = |ours| card.disturbances(ours).into_iter().map(|(k, _)| k).collect::<Vec<_>>();
    assert_eq!(kinds(1), [FlagKind::Throttled, FlagKind::Shared]);
    assert_eq!(kinds(2), [FlagKind::Throttled]);
    assert!(advice::on_card(&tree.system(), &card)[1].starts_with("2 other processes"));
}

#[test]
fn on_two_sockets_a_free_process_moves_and_a_pinned_one_stays() {
    let tree = SysfsFixture::new(&[OWN_SWITCH]);
    tree.gpu_file("numa_node", "1");
    tree.write("sys/devices/system/cpu/online", "0-7");
    tree.write("sys/devices/system/node/node1/cpulist", "2-3,6-7");
    let placed = |allowed: &str| {
        tree.write("proc/self/status", &format!("Cpus_allowed_list:\t{allowed}"));
        affinity::placement(&tree.system(), tree.card().numa_node())
    };
    assert_eq!(placed("0-255"), Placement::Move([2, 3, 6, 7].into()));
    assert_eq!(placed("6"), Placement::Pinned { is_far: false });
    assert_eq!(placed("0-1"), Placement::Pinned { is_far: true });
    assert!(advice::on_card(&tree.system(), &tree.card())[0].contains("numactl --cpunodebind=1"));
}

#[test]
fn a_worker_keeps_off_the_gpu_s_interrupt_if_it_can_spare_the_processor() {
    let tree = SysfsFixture::new(&[OWN_SWITCH]);
    tree.write("sys/devices/system/cpu/online", "0-31");
    tree.write("sys/devices/system/node/node1/cpulist", "16-31");
    let placed = |allowed: &str, may_move: bool| {
        tree.write("proc/self/status", &format!("Cpus_allowed_list:\t{allowed}"));
        let mut asked = Vec::new();
        let said = affinity::place(&tree.system(), Some(&tree.card()), |to| {
            asked = to.iter().copied().collect();
            may_move
        });
        (asked, said.unwrap_or_default())
    };
    assert_eq!(placed("0-255", true), (vec![], String::new()));
    assert_eq!(placed("30-40", true), (vec![], "30-40, as started".into()));

    for (interrupt, processor) in [(99, "31"), (100, "17")] {
        tree.gpu_file(&format!("msi_irqs/{interrupt}"), "msix");
        tree.write(&format!("proc/irq/{interrupt}/effective_affinity_list"), processor);
    }
    assert_eq!(placed("0-255", true), ((0..31).collect(), "off the GPU's interrupt".into()));
    assert_eq!(
        placed("0-3", true),
        (vec![], "0-3, as started; exposed to the GPU's interrupt".into())
    );
    assert_eq!(placed("0-7", true), (vec![], "0-7, as started; off the GPU's interrupt".into()));
    assert_eq!(placed("23-31", true).0, (23..31).collect::<Vec<_>>());
    assert_eq!(placed("23-31", false).1, "23-31, as started; exposed to the GPU's interrupt");
    let exposed = "24-31, as started; exposed to the GPU's interrupt".into();
    assert_eq!(placed("24-31", true), (vec![], exposed));

    tree.gpu_file("numa_node", "1");
    let both = "node 1, the GPU's; off the GPU's interrupt".into();
    assert_eq!(placed("0-31", true), ((16..31).collect(), both));
}

#[test]
fn the_kernel_s_settings_and_a_memory_limit_are_read() {
    let tree = SysfsFixture::new(&[OWN_SWITCH]);
    tree.write("proc/cmdline", "ro amd_iommu=on iommu=pt pcie_aspm=off");
    tree.write("sys/kernel/iommu_groups/0/name", "");
    tree.write("sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never");
    let facts = machine::facts(&tree.system());
    let values = ["os.iommu", "os.pcie_aspm_option", "os.huge_pages", "cpu.model"];
    assert_eq!(values.map(|key| &*facts[key]), ["passthrough", "off", "madvise", "EPYC 9654"]);

    tree.write("proc/meminfo", "MemAvailable:    1000 kB");
    assert_eq!(machine::available_memory(&tree.system()), Some(1_024_000.0));
    tree.write("proc/self/cgroup", "0::/job/step");
    tree.write("sys/fs/cgroup/job/memory.max", "5000");
    tree.write("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3000");
    assert_eq!(machine::available_memory(&tree.system()), Some(4000.0));
}

#[test]
fn a_missing_device_is_explained() {
    let tree = SysfsFixture::new(&[OWN_SWITCH]);
    let why = |vendor, variables: &Facts| advice::on_no_device(&tree.system(), vendor, variables);
    assert_eq!(why(Vendor::Nvidia, &Facts::new()), "this machine has no NVIDIA GPU");
    assert!(why(Vendor::Amd, &Facts::new()).starts_with("there is no /dev/kfd"));
    // A folder cannot be opened for writing, even by root.
    tree.write("dev/kfd/x", "");
    assert!(why(Vendor::Amd, &Facts::new()).contains("`render` group"));
    fs::remove_dir_all(tree.0.path().join("dev/kfd")).unwrap();
    tree.write("dev/kfd", "");
    let hidden = Facts::from([("env.HIP_VISIBLE_DEVICES".into(), "9".into())]);
    assert!(why(Vendor::Amd, &hidden).starts_with("HIP_VISIBLE_DEVICES=9"));
}
