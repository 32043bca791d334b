# The public names. Editors read this file, and so does lazy_loader, in __init__.py.
from .dictionary.sparse import SparseDictionary as SparseDictionary
from .dictionary.wavelets import WaveletBasis as WaveletBasis
from .faces.store.reading import load_faces as load_faces
from .images.patches import RandomPatches as RandomPatches
from .io.matlab import load_matlab as load_matlab
from .io.matlab import save_matlab as save_matlab
from .io.models import load as load
from .io.models import save as save
from .ksvd.fixed_size import KSVD as KSVD
from .ksvd.size_reducing import SizeReducingKSVD as SizeReducingKSVD
from .learning.osdl import OSDL as OSDL
from .pursuit.encode import sparse_encode as sparse_encode
from .pursuit.encode import sparse_encode_path as sparse_encode_path
from .restoration.denoising import denoise as denoise
from .restoration.inpainting import inpaint as inpaint
from .restoration.reconstruction import reconstruct as reconstruct
