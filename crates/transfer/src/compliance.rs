use metarl_core::named_enum;
use metarl_core::statistics::mean;
use metarl_pilco::gaussian_process::Data;

use crate::neighbours::{Scaled, similarity};
use crate::{Result, Source};

named_enum! {
    /// A measure, from 0 to 1, of how well a source agrees with the target's transitions.
    pub enum Compliance as "compliance" {
        /// Lazaric's: the agreement with the source's transitions at nearby inputs. It mostly reflects how
        /// densely the source covers the target's inputs.
        Task = "task",
        /// The agreement with the predictions of the source's model.
        Model = "model",
    }
}

impl Compliance {
    /// The mean agreement of the `target`'s transitions with `source`.
    pub fn measure(self, source: &Source, target: &Data) -> Result<f64> {
        source.check_columns(target)?;
        let scaled = |data: &Data| Scaled::new(data, source.data());
        Ok(match self {
            Self::Task => mean(scaled(target).among(&scaled(source.data())).map(|near| near.agreement())),
            Self::Model => {
                let errors = scaled(&source.residuals(target)?).changes;
                mean(errors.column_iter().map(|error| similarity(error.norm())))
            }
        })
    }
}
