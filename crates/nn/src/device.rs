use metarl_core::{Error, Result, named_enum};

named_enum! {
    /// Where batched gradients are computed. Acting always runs on the CPU.
    #[derive(Default)]
    pub enum Device as "device" {
        /// Burn's flex back end, with this crate's kernels.
        #[default]
        Cpu = "cpu",
        /// Burn's ndarray back end, which is slower. Needs the `ndarray` feature.
        Ndarray = "ndarray",
        /// A GPU, through Burn's wgpu back end. Needs the `wgpu` feature.
        Wgpu = "wgpu",
    }
}

impl Device {
    /// Burn's autodiff device, or an error that says how to get it.
    pub fn open(self) -> Result<burn::tensor::Device> {
        let device = match self {
            Self::Cpu => burn::tensor::Device::flex(),
            #[cfg(feature = "ndarray")]
            #[allow(deprecated, reason = "it is here for users who ask for it by name")]
            Self::Ndarray => burn::tensor::Device::ndarray(),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => gpu()?,
            #[cfg(not(all(feature = "ndarray", feature = "wgpu")))]
            _ => {
                let reason = format!("is `{self}`, which is not compiled in: build with `--features {self}`");
                return Err(Error::setting("device", reason));
            }
        };
        Ok(device.autodiff())
    }
}

/// wgpu's own choice of adapter. Burn would panic at the first tensor if there were none.
#[cfg(feature = "wgpu")]
fn gpu() -> Result<burn::tensor::Device> {
    use burn::tensor::{Device, DeviceKind, DeviceType};

    static IS_PRESENT: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| !Device::enumerate(DeviceType::Wgpu).is_empty());
    let reason = "is `wgpu`, but no GPU was found: install its Vulkan driver, or use `cpu`";
    IS_PRESENT
        .then(|| Device::wgpu(DeviceKind::DefaultDevice))
        .ok_or_else(|| Error::setting("device", reason))
}
