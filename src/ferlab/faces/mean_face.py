"""Where the 68 landmarks lie in an average face crop: the stand-in for landmarks that needs no model file.

It is the mean of dlib's points over the first 2,000 training faces of FER2013, averaged with its own mirror image.
Its eyes and mouth centre are within 0.01 of where `alignment` puts them, so it fits aligned crops as well.
"""

import numpy as np

# x and y as shares of the face's side: 0 and 1 are its edges.
MEAN_FACE = np.array([
    # jaw
    (93, 394), (98, 503), (111, 612), (135, 717), (178, 815), (242, 900), (319, 972), (404, 1030), (500, 1047),
    (596, 1030), (681, 972), (758, 900), (822, 815), (865, 717), (889, 612), (902, 503), (907, 394),
    # brows
    (170, 314), (222, 271), (292, 258), (365, 268), (432, 296),
    (568, 296), (635, 268), (708, 258), (778, 271), (830, 314),
    # nose
    (500, 382), (500, 451), (500, 520), (500, 592), (419, 639), (457, 654), (500, 666), (543, 654), (581, 639),
    # eyes
    (250, 390), (295, 365), (348, 366), (394, 400), (345, 410), (292, 409),
    (606, 400), (652, 366), (705, 365), (750, 390), (708, 409), (655, 410),
    # lips, outside and inside
    (346, 775), (401, 745), (459, 731), (500, 741), (541, 731), (599, 745),
    (654, 775), (602, 836), (545, 864), (500, 869), (455, 864), (398, 836),
    (370, 777), (459, 766), (500, 770), (541, 766), (630, 777), (542, 811), (500, 816), (458, 811),
], np.float32) / 1000  # fmt: skip
