//! Memory is flat over a run. The test is alone in its process, so that nothing else allocates.

use metarl::meta_learners::Executor;
use metarl::{Method, Overrides, Result, Run, Settings};

fn resident_kilobytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn memory_is_flat_over_200_updates() -> Result<()> {
    for (method, learner) in [
        (Method::IntrinsicReward, Some("inner.learner=sac")),
        (Method::Rl2, None),
        (Method::InitAndSignal, None),
        (Method::Fomaml, None),
    ] {
        let small = ["benchmark.name=point-goal", "preset=quick", "outer.lifetimes=8", "outer.updates=220"];
        let settings = Settings::resolve(method, &Overrides::default().assign(small)?.assign(learner)?)?;
        let (folder, mut sizes) = (tempfile::tempdir().unwrap(), Vec::new());
        Run::create(&folder, settings, &Executor::default())?.train(|_| sizes.push(resident_kilobytes()))?;
        assert!(sizes[219] < sizes[19] + 1024, "{method} grew from {} to {} kB", sizes[19], sizes[219]);
    }
    Ok(())
}
