//! The facts of a GPU that come from its vendor's driver and not from the PCI bus.

use super::Facts;
use super::link::Link;

pub(super) trait Driver: Send {
    fn facts(&self) -> Facts;
    /// Why the GPU runs below its clocks right now.
    fn throttling(&self) -> Option<String>;
    /// The processes that hold memory on the GPU.
    fn processes(&self) -> Option<usize>;
    fn partition(&self) -> Option<String> {
        None
    }
    fn architecture(&self) -> Option<String> {
        None
    }
    /// Whether the GPU reaches the processor over xGMI or NVLink, and not over PCIe.
    fn bypasses_pcie(&self) -> bool;
    /// For a machine whose sysfs does not show the link.
    fn link(&self) -> Option<Link> {
        None
    }
}
