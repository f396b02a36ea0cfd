use metarl_core::{Error, Result, named_enum};

named_enum! {
    /// Where batched gradients are computed. Acting always runs on the CPU.
    #[derive(Default)]
    pub enum Device as "device" {
        /// Burn's flex back end, with this crate's kernels.
        #[default]
        Cpu = "cpu",
        /// Burn's ndarray back end. Not available yet.
        Ndarray = "ndarray",
        /// A GPU, through Burn's wgpu back end. Not available yet.
        Wgpu = "wgpu",
    }
}

impl Device {
    /// Burn's autodiff device, or an error if it is not available.
    pub fn open(self) -> Result<burn::tensor::Device> {
        match self {
            Self::Cpu => Ok(burn::tensor::Device::flex().autodiff()),
            _ => {
                Err(Error::setting("device", format_args!("cannot be `{self}`: this version has only `cpu`")))
            }
        }
    }
}
