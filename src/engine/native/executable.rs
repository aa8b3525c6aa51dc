//! Cranelift's set-up and the memory of its code, for specifications and for the circuits of games.
//!
//! A call between two functions has a short offset (32 bits on x86-64), and Cranelift panics if the callee is out of
//! reach. So all functions are compiled first, and then copied into one mapping of just their size.

#![allow(unsafe_code)]

use std::io;
use std::sync::Mutex;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, ExtFuncData, ExternalName, FuncRef, Signature, UserExternalName};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule, SystemMemoryProvider};
use cranelift_module::{FuncId, Module, ModuleReloc, ModuleResult, default_libcall_names};

use super::Unsupported;

/// What Rust can call. The meaning of the words is up to whoever builds the function.
type Entry = unsafe extern "C" fn(*mut u64, *const u64, u64) -> u64;
/// The number of an [`Entry`]'s parameters, and of its results.
pub const ENTRY_ARITY: (usize, usize) = (3, 1);

/// On Arm, Cranelift puts a jump of 24 bytes after a function for each call in it.
const BYTES_PER_CALL: usize = 32;

/// Compiles functions on 64-bit words, one after the other. A function is named by its position.
pub struct Compiler {
    isa: OwnedTargetIsa,
    context: Context,
    scratch: FunctionBuilderContext,
    functions: Vec<Object>,
    largest_frame: usize,
}

/// One function's machine code, before it has an address.
struct Object {
    signature: Signature,
    bytes: Vec<u8>,
    alignment: u64,
    relocations: Vec<ModuleReloc>,
}

impl Compiler {
    /// With debug assertions, Cranelift's verifier checks every function.
    pub fn new(optimise: bool) -> Result<Self, Unsupported> {
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", if optimise { "speed" } else { "none" }),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
            ("enable_multi_ret_implicit_sret", "true"),
            // Windows grows a stack one page at a time, so a large frame must touch its pages in order. The tests do so too.
            ("enable_probestack", if cfg!(any(windows, debug_assertions)) { "true" } else { "false" }),
            ("probestack_strategy", "inline"),
            ("unwind_info", "false"),
            ("is_pic", "false"),
        ] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let host = cranelift_native::builder().map_err(Unsupported::because)?;
        let isa = host.finish(settings::Flags::new(flags)).map_err(Unsupported::because)?;
        if isa.pointer_type() != I64 {
            return Err(Unsupported::because("native code needs a 64-bit machine"));
        }
        let (context, scratch) = (Context::new(), FunctionBuilderContext::new());
        Ok(Self { isa, context, scratch, functions: Vec::new(), largest_frame: 0 })
    }

    /// Compiles the next function, which has so many parameters and results. `build` fills and seals its blocks.
    ///
    /// # Panics
    ///
    /// If the function is ill-formed. That is our bug, which a fall-back to slower code would hide.
    pub fn add(
        &mut self,
        arity: (usize, usize),
        build: &mut dyn FnMut(&mut FunctionBuilder),
    ) -> Result<(), Unsupported> {
        self.context.clear();
        let signature = signature(self.isa.default_call_conv(), arity);
        self.context.func.signature = signature.clone();
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.scratch);
        build(&mut builder);
        builder.finalize(self.isa.frontend_config());
        match self.context.compile(&*self.isa, &mut ControlPlane::default()).map_err(|error| error.inner) {
            Ok(_) => {}
            Err(bug @ (CodegenError::Verifier(_) | CodegenError::Regalloc(_))) => panic!("ill-formed code: {bug:?}"),
            Err(limit) => return Err(Unsupported::because(limit)),
        }
        let code = self.context.compiled_code().expect("the function has just been compiled");
        let frame = code.buffer.frame_layout().map_or(0, |frame| frame.frame_to_fp_offset as usize);
        self.largest_frame = self.largest_frame.max(frame);
        let id = FuncId::from_u32(self.functions.len() as u32);
        let relocation = |relocation| ModuleReloc::from_mach_reloc(relocation, &self.context.func, id);
        let least_alignment = self.isa.symbol_alignment().max(self.isa.function_alignment().minimum.into());
        self.functions.push(Object {
            signature,
            bytes: code.code_buffer().to_vec(),
            alignment: least_alignment.max(code.buffer.alignment.into()),
            relocations: code.buffer.relocs().iter().map(relocation).collect(),
        });
        Ok(())
    }

    /// Maps the code. Rust can then call the functions at the positions `entries`, which have [`ENTRY_ARITY`].
    pub fn finish(self, entries: &[usize]) -> Result<Executable, Unsupported> {
        let entry_signature = signature(self.isa.default_call_conv(), ENTRY_ARITY);
        assert!(entries.iter().all(|&entry| self.functions[entry].signature == entry_signature));
        let room = |function: &Object| {
            function.alignment as usize + function.bytes.len() + BYTES_PER_CALL * function.relocations.len()
        };
        let memory = OneMapping::new(self.functions.iter().map(room).sum()).map_err(Unsupported::because)?;
        let mut builder = JITBuilder::with_isa(self.isa, default_libcall_names());
        builder.memory_provider(Box::new(memory));
        let mut module = JITModule::new(builder);
        for (position, Object { signature, bytes, alignment, relocations }) in (0..).zip(&self.functions) {
            let id = module.declare_anonymous_function(signature).map_err(Unsupported::because)?;
            assert_eq!(id.as_u32(), position, "calls name a function by its position");
            module.define_function_bytes(id, *alignment, bytes, relocations).map_err(Unsupported::because)?;
        }
        module.finalize_definitions().map_err(Unsupported::because)?;
        let entry = |&position: &usize| {
            let address = module.get_finalized_function(FuncId::from_u32(position as u32));
            // SAFETY: the function has an entry's signature, as asserted above, and the host's calling convention.
            unsafe { std::mem::transmute::<*const u8, Entry>(address) }
        };
        let entries = entries.iter().map(entry).collect();
        Ok(Executable { entries, largest_frame: self.largest_frame, _module: Mutex::new(module) })
    }
}

pub fn signature(convention: CallConv, (parameters, results): (usize, usize)) -> Signature {
    let words = |count| vec![AbiParam::new(I64); count];
    Signature { params: words(parameters), returns: words(results), ..Signature::new(convention) }
}

/// Lets the function that is being built call the one at `position`, which may be added later.
pub fn import(builder: &mut FunctionBuilder, position: usize, arity: (usize, usize)) -> FuncRef {
    let signature = builder.import_signature(signature(builder.func.signature.call_conv, arity));
    let name = builder.func.declare_imported_user_function(UserExternalName::new(0, position as u32));
    builder.import_function(ExtFuncData {
        name: ExternalName::user(name),
        signature,
        colocated: true,
        patchable: false,
    })
}

/// Machine code that is ready to run, on any thread. Dropping it unmaps it.
pub struct Executable {
    entries: Vec<Entry>,
    /// The most stack that one function takes, in bytes.
    pub largest_frame: usize,
    /// It owns the mapping. The lock is never taken: it only makes the module `Sync`.
    _module: Mutex<JITModule>,
}

impl Executable {
    /// Calls the entries in turn until one returns other than 0, and tells whether none did.
    ///
    /// # Safety
    ///
    /// The arguments must be what the functions were built for: the code tests no address that it computes from them.
    #[inline]
    pub unsafe fn run(&self, memory: *mut u64, input: *const u64, count: u64) -> bool {
        // SAFETY: `self` keeps the code mapped, and the caller answers for the rest.
        self.entries.iter().all(|entry| unsafe { entry(memory, input, count) } == 0)
    }
}

/// Memory for a module: one allocation of the usual provider, handed out in pieces.
///
/// Cranelift's own arena would do the same, but it panics where the system forbids executable memory.
struct OneMapping {
    provider: SystemMemoryProvider,
    next: usize,
    end: usize,
}

impl OneMapping {
    fn new(bytes: usize) -> io::Result<Self> {
        let mut provider = SystemMemoryProvider::new();
        let start = provider.allocate(bytes, 1, JITMemoryKind::Executable)?.expose_provenance();
        Ok(Self { provider, next: start, end: start + bytes })
    }
}

impl JITMemoryProvider for OneMapping {
    fn allocate(&mut self, size: usize, align: u64, kind: JITMemoryKind) -> io::Result<*mut u8> {
        let start = self.next.next_multiple_of(align as usize);
        assert!(matches!(kind, JITMemoryKind::Executable) && start + size <= self.end, "the mapping fits the code");
        self.next = start + size;
        Ok(std::ptr::with_exposed_provenance_mut(start))
    }

    /// Leaves the work to `drop`, which also runs when a module is given up half made.
    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, branch_protection: BranchProtection) -> ModuleResult<()> {
        self.provider.finalize(branch_protection)
    }
}

impl Drop for OneMapping {
    fn drop(&mut self) {
        // SAFETY: the only pointers to the code are in the `Executable` that is being dropped, so none is in use.
        unsafe { self.provider.free_memory() }
    }
}

#[cfg(test)]
mod tests {
    use cranelift_codegen::ir::InstBuilder;

    use super::*;

    /// Adds an entry that gives `count` less one to the function at `callee`, or returns `count` if there is none.
    fn add_link(compiler: &mut Compiler, callee: Option<usize>) {
        let mut build = |builder: &mut FunctionBuilder| {
            let block = builder.create_block();
            builder.append_block_params_for_function_params(block);
            builder.switch_to_block(block);
            let mut words = builder.block_params(block).to_vec();
            if let Some(callee) = callee {
                let (callee, one) = (import(builder, callee, ENTRY_ARITY), builder.ins().iconst(I64, 1));
                words[2] = builder.ins().isub(words[2], one);
                let call = builder.ins().call(callee, &words);
                words[2] = builder.inst_results(call)[0];
            }
            builder.ins().return_(&words[2..]);
            builder.seal_all_blocks();
        };
        compiler.add(ENTRY_ARITY, &mut build).unwrap();
    }

    #[test]
    fn functions_of_many_pages_lie_end_to_end_and_reach_each_other() {
        const LAST: usize = 1000;
        let mut compiler = Compiler::new(false).unwrap();
        (0..=LAST).for_each(|position| add_link(&mut compiler, (position < LAST).then_some(position + 1)));
        let executable = compiler.finish(&Vec::from_iter(0..=LAST)).unwrap();
        let gap = |pair: &[Entry]| (pair[1] as usize).wrapping_sub(pair[0] as usize);
        assert!(executable.entries.windows(2).all(|pair| gap(pair) <= 256));
        // SAFETY: the functions use neither address.
        let left = unsafe { executable.entries[0](std::ptr::null_mut(), std::ptr::null(), 1007) };
        assert_eq!(left, 7);
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "ill-formed code")]
    fn the_verifier_is_on_and_its_complaint_is_no_fall_back() {
        let mut returns_nothing = |builder: &mut FunctionBuilder| {
            let block = builder.create_block();
            builder.switch_to_block(block);
            builder.ins().return_(&[]);
            builder.seal_all_blocks();
        };
        let _ = Compiler::new(true).unwrap().add((0, 1), &mut returns_nothing);
    }
}
