//! The CUDA driver. All of `gpu`'s `unsafe` is here.
//!
//! Every kernel takes an input buffer, an output buffer and, if it uses the copy engine, a tensor
//! map over the input.

use std::sync::Arc;

use cudarc::driver::sys::{self, CUdevice_attribute, CUfunction_attribute, CUresult};
use cudarc::driver::{
    CudaContext, CudaFunction, DevicePtr, DeviceRepr, DriverError, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;
use foldhash::HashMap;

use super::device::{Card, Launch, no_gpu};
use super::emit::{self, Kernel};
use super::tags::POISON_BYTE;
use crate::hardware::{CHUNK_BYTES, TensorMap};
use crate::source::{Diagnostic, ErrorKind, Result};

/// CUDA 12.0, the first with tensor maps. An older driver lacks functions that cudarc would call.
const MIN_DRIVER_VERSION: i32 = 12_000;

pub(crate) struct Device {
    pub card: Card,
    context: Arc<CudaContext>,
    /// By their PTX, so that each is compiled once.
    kernels: HashMap<String, CudaFunction>,
}

#[repr(transparent)]
struct EncodedMap(sys::CUtensorMap);

// SAFETY: a tensor map is 128 plain bytes, which kernels take by value.
unsafe impl DeviceRepr for EncodedMap {}

impl Device {
    /// Loads the driver and opens the card with this number.
    pub fn open(ordinal: usize) -> Result<Device> {
        // SAFETY: this only loads NVIDIA's library. cudarc panics on any other call if it is
        // absent.
        if !unsafe { sys::is_culib_present() } {
            return Err(no_gpu("no NVIDIA driver is installed: libcuda was not found"));
        }
        let mut version = 0;
        // SAFETY: the driver writes one integer.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
        let cuda = format!("{}.{}", version / 1000, version % 1000 / 10);
        if version < MIN_DRIVER_VERSION {
            return Err(no_gpu(format!(
                "the NVIDIA driver supports CUDA {cuda}, and 12.0 (driver 525) or later is needed"
            )));
        }
        let count = match CudaContext::device_count() {
            Ok(0) | Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => {
                return Err(no_gpu("the NVIDIA driver sees no GPU"));
            }
            count => count?,
        };
        if ordinal >= count as usize {
            let message = format!("there is no GPU {ordinal}: the driver sees {count}");
            return Err(Diagnostic::new(message)
                .of_kind(ErrorKind::NoGpu)
                .help("--device counts from 0"));
        }
        let context = CudaContext::new(ordinal)?;
        let (major, minor) = context.compute_capability()?;
        let shared_bytes = context
            .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        let card = Card {
            name: context.name()?,
            sm: (10 * major + minor) as u32,
            cuda,
            shared_bytes: shared_bytes as usize,
        };
        Ok(Device { card, context, kernels: HashMap::default() })
    }

    /// Runs a kernel to its end, and returns its output buffer, which starts out poisoned.
    pub(super) fn run(&mut self, launch: &Launch) -> Result<Vec<u8>> {
        let kernel = self.compiled(launch.kernel)?;
        let stream = self.context.default_stream();
        let input = stream.clone_htod(launch.input)?;
        let mut output = stream.clone_htod(&vec![POISON_BYTE; launch.output_bytes])?;
        let map = launch.tensor_map.map(|map| encode(map, input.device_ptr(&stream).0));
        let map = map.transpose()?.map(|map| map.ok_or_else(refused_map)).transpose()?;
        let mut call = stream.launch_builder(&kernel);
        call.arg(&input).arg(&mut output);
        if let Some(map) = &map {
            call.arg(map);
        }
        let config = LaunchConfig {
            grid_dim: (launch.blocks as u32, 1, 1),
            block_dim: (launch.kernel.threads as u32, 1, 1),
            shared_mem_bytes: launch.shared_bytes as u32,
        };
        // SAFETY: the arguments are those of every kernel. A stray address faults on the device,
        // which touches no memory of the host and comes back as an error.
        unsafe { call.launch(config) }?;
        let bytes = stream.clone_dtoh(&output)?;
        stream.synchronize()?;
        Ok(bytes)
    }

    /// Whether the driver makes a descriptor of `map`.
    pub(super) fn accepts(&mut self, map: &TensorMap) -> Result<bool> {
        let stream = self.context.default_stream();
        let tensor = stream.alloc_zeros::<u8>(1)?;
        Ok(encode(map, tensor.device_ptr(&stream).0)?.is_some())
    }

    fn compiled(&mut self, kernel: &Kernel) -> Result<CudaFunction> {
        let ptx = emit::module(std::slice::from_ref(kernel));
        if let Some(function) = self.kernels.get(&ptx) {
            return Ok(function.clone());
        }
        let function =
            self.context.load_module(Ptx::from_src(&ptx))?.load_function(&kernel.name)?;
        function.set_attribute(
            CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            self.card.shared_bytes as i32,
        )?;
        self.kernels.insert(ptx, function.clone());
        Ok(function)
    }
}

fn refused_map() -> Diagnostic {
    Diagnostic::new("the driver refuses a TMA descriptor that breaks none of the known rules")
        .of_kind(ErrorKind::GpuFault)
        .help("this is a fault in cute-viz; please report it, with the command")
}

/// Nothing, if the driver refuses it. Elements are integers to it, so that it rounds none.
fn encode(map: &TensorMap, base: sys::CUdeviceptr) -> Result<Option<EncodedMap>> {
    use sys::CUtensorMapDataType::*;
    use sys::CUtensorMapSwizzle::*;
    let element = match (map.format.bits, map.mode.chunk_bytes) {
        (8, CHUNK_BYTES) => CU_TENSOR_MAP_DATA_TYPE_UINT8,
        (16, CHUNK_BYTES) => CU_TENSOR_MAP_DATA_TYPE_UINT16,
        (32, CHUNK_BYTES) => CU_TENSOR_MAP_DATA_TYPE_UINT32,
        (64, CHUNK_BYTES) => CU_TENSOR_MAP_DATA_TYPE_UINT64,
        _ => return Err(no_gpu("cute-viz does not run Blackwell's formats and modes of TMA")),
    };
    let swizzle = match map.mode.line_bytes {
        32 => CU_TENSOR_MAP_SWIZZLE_32B,
        64 => CU_TENSOR_MAP_SWIZZLE_64B,
        128 => CU_TENSOR_MAP_SWIZZLE_128B,
        _ => CU_TENSOR_MAP_SWIZZLE_NONE,
    };
    let rank = map.extents.len();
    let padded = |numbers: &[i64]| -> Vec<u64> {
        (0..rank).map(|at| numbers.get(at).map_or(0, |&number| number as u64)).collect()
    };
    let (extents, strides) = (padded(&map.extents), padded(&map.strides_bytes));
    let box_extents: Vec<u32> = padded(&map.box_extents).iter().map(|&it| it as u32).collect();
    let unit_steps = vec![1; rank];
    let mut encoded = EncodedMap(sys::CUtensorMap { opaque: [0; 16] });
    // SAFETY: each array has an entry for every dimension.
    let status = unsafe {
        sys::cuTensorMapEncodeTiled(
            &mut encoded.0,
            element,
            rank as u32,
            base as *mut _,
            extents.as_ptr(),
            strides.as_ptr(),
            box_extents.as_ptr(),
            unit_steps.as_ptr(),
            sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
            swizzle,
            sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_NONE,
            sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
    };
    if status == CUresult::CUDA_ERROR_INVALID_VALUE {
        return Ok(None);
    }
    status.result()?;
    Ok(Some(encoded))
}

impl From<DriverError> for Diagnostic {
    fn from(error: DriverError) -> Diagnostic {
        use CUresult::*;
        let name = error.error_name().map_or("an unknown error".into(), |n| n.to_string_lossy());
        match error.0 {
            CUDA_ERROR_INVALID_PTX
            | CUDA_ERROR_ILLEGAL_ADDRESS
            | CUDA_ERROR_MISALIGNED_ADDRESS
            | CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUDA_ERROR_LAUNCH_FAILED => Diagnostic::new(format!(
                "the GPU rejected a kernel that passed the simulation: {name}"
            ))
            .of_kind(ErrorKind::GpuFault)
            .help("this is a fault in cute-viz; please report it, with the file from --emit-ptx"),
            _ => no_gpu(format!("the NVIDIA driver cannot use the GPU: {name}")),
        }
    }
}
