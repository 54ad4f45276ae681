//! Asks a device's compiler what the front end had to assume, and reads a program as that compiler will.

use ocl_core_ext_compiler::contract::Question;
use ocl_core_ext_compiler::{
    Files, Input, PROBE_ALL, Unit, probe_answer, probe_kernel, probe_source,
};

use super::compile::Job;
use super::disk::Cache;
use super::envelope::Digest;
use super::memo::Memo;
use crate::device::Queue;
use crate::driver::{self, Error, ErrorKind, Result};

/// The most readings of one program. Each takes a level of nested conditionals on the device.
const MAX_READINGS: usize = 64;

/// What the specification ties to `CL_DEVICE_ADDRESS_BITS`.
const WIDE_SIZE_T: &str = "sizeof(size_t) == 8";

/// The questions that the device answers otherwise, with its answers.
pub(super) fn surprises(
    queue: &Queue,
    questions: &[Question],
    options: &str,
) -> Result<Vec<Question>> {
    // This one stands alone in most checked programs, and a build for it costs PoCL a third of a start.
    let is_known = |question: &Question| {
        let is_wide = queue.device().info().address_bits == 64;
        question.condition == WIDE_SIZE_T && question.answer && is_wide
    };
    if questions.iter().all(is_known) {
        return Ok(Vec::new());
    }
    let text = probe_source(questions);
    let job = Job::of_pieces("the test of the device's macros", [&text, "", ""], options);
    let key = job.key("answers", queue.device().info());
    let answers = queue.cache::<Memo<Digest, Vec<u8>>>().get(key, || {
        let cache = Cache::open();
        let whole =
            |sections: &[&[u8]]| Some(sections.concat()).filter(|a| a.len() == questions.len());
        if let Some(answers) = cache.as_ref().and_then(|cache| cache.load(&key, whole)) {
            return Ok((answers, true));
        }
        let (program, _) = job.build(queue)?;
        let answer = |index| {
            let kernel = driver::Kernel::new(&program, &probe_kernel(index))?;
            let size: [usize; 3] = kernel.required_group(queue.device().id())?;
            Ok(probe_answer(size).map(u8::from))
        };
        let reported = (0..questions.len()).map(answer);
        let answers = match reported.collect::<Result<Option<Vec<_>>>>()? {
            Some(answers) => answers,
            None => launch_probe(queue, &program, questions.len())?,
        };
        if let Some(cache) = cache {
            cache.store(&key, &[&answers]);
        }
        Ok((answers, true))
    })?;
    let different = questions
        .iter()
        .zip(answers)
        .filter(|(question, answer)| question.answer != (*answer != 0));
    Ok(different
        .map(|(question, _)| Question {
            answer: !question.answer,
            ..question.clone()
        })
        .collect())
}

/// Gets the answers from a driver that reports no `reqd_work_group_size`, as PoCL-Remote does not.
fn launch_probe(queue: &Queue, program: &driver::Program, count: usize) -> Result<Vec<u8>> {
    // On a queue of its own, so that a build does not wait for the user's commands.
    let own = driver::Queue::new(queue.context(), queue.device().id(), false)?;
    let out = driver::Mem::buffer(queue.context(), driver::MemFlags::WRITE_ONLY, count, None)?;
    let (kernel, handle) = (driver::Kernel::new(program, PROBE_ALL)?, out.as_ptr());
    let one = driver::Range {
        rank: 1,
        offset: [0; 3],
        global: [1; 3],
        local: [1; 3],
    };
    let (mut answers, mut event) = (vec![0; count], driver::EventOutput::new(false));
    let (offset, len, host) = (0, count, driver::Host::Target(answers.as_mut_ptr()));
    // SAFETY: no other thread has this kernel, which writes `count` bytes to its one buffer, and
    // `answers` has as many for a read that blocks.
    unsafe {
        kernel.set(0, size_of_val(&handle), (&raw const handle).cast())?;
        kernel.enqueue(&own, &one, &mut event)?;
        own.transfer(
            &out,
            driver::Span::Bytes { offset, len },
            host,
            true,
            &mut event,
        )?;
    }
    own.confirm()?;
    Ok(answers)
}

/// Reads a program with the branches that the queue's device takes, and returns with it what the
/// device answered against expectation.
pub(super) fn read_for(
    queue: &Queue,
    mut input: Input,
    files: &dyn Files,
) -> Result<(Unit, Vec<Question>)> {
    for _ in 0..MAX_READINGS {
        let unit = ocl_core_ext_compiler::read(&input, files);
        let surprises = surprises(queue, &unit.questions, &unit.driver.options)?;
        if surprises.is_empty() {
            return Ok((unit, input.settings.answers));
        }
        input.settings.answers.extend(surprises);
    }
    let message =
        format!("conditionals that depend on the device nest more than {MAX_READINGS} deep");
    Err(Error::new(ErrorKind::Build, message))
}
